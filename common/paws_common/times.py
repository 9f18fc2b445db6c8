"""Times, which are ISO text. Each remembers how it was written, so that a result can be written the same way."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from paws_schemas.nearest import nearest

Zone = Callable[[], tzinfo]
"""Gives the zone of times that have no offset. It is called only where the answer depends on it."""

DAY = timedelta(days=1)

_ISO = re.compile(
    r"\d{4}-\d\d-\d\d(?:(?P<separator>[T ])(?P<clock>\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?)"
    r"(?P<offset> ?(?:Z|[-+]\d\d(?::?\d\d)?))?)?",
    re.ASCII,
)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class Time:
    moment: datetime
    separator: str = "T"
    clock_width: int = len("00:00:00")
    """0 for a date alone."""
    offset: str = ""

    def __str__(self) -> str:
        """With more of the clock than it was written with, if anything would otherwise be lost."""
        moment = self.moment
        day, clock = moment.date().isoformat(), moment.time().isoformat("microseconds")
        needed = len(clock.rstrip("0")) if moment.microsecond else 8 if moment.second else 0
        width = max(needed, self.clock_width or (8 if moment.hour or moment.minute else 0))
        return f"{day}{self.separator}{clock.ljust(width, '0')[:width]}{self.offset}" if width else day

    def aware(self, zone: Zone) -> datetime:
        return self.moment if self.offset else self.moment.replace(tzinfo=zone())

    def instant(self, zone: Zone) -> timedelta:
        """Since 1970. Python compares two datetimes of one zone by their clocks, which is wrong across a change."""
        aware = self.aware(zone)
        return aware.replace(tzinfo=UTC) - _EPOCH - (aware.utcoffset() or timedelta())

    def plus(self, duration: timedelta, zone: Zone) -> Time:
        """Whole days keep the time of day across a change of the clocks. Any other duration is time that passes."""
        if self.offset or not self.clock_width or not duration % DAY:
            return replace(self, moment=self.moment + duration)
        local = (self.aware(zone).astimezone(UTC) + duration).astimezone(zone())
        # The second pass through a repeated hour cannot be told from the first without its offset.
        return self.at(local if local.fold else local.replace(tzinfo=None))

    def minus(self, other: Time, zone: Zone) -> timedelta:
        if not (self.clock_width or other.clock_width):
            return self.moment - other.moment
        return self.instant(zone) - other.instant(zone)

    def at(self, moment: datetime) -> Time:
        """Another moment, with a clock, and otherwise written like this one."""
        written = moment.isoformat(timespec="seconds")
        return Time(datetime.fromisoformat(moment.isoformat()), self.separator, self.clock_width or 8, written[19:])


def read_time(value: Any) -> Time | None:
    """None for anything but a real time in ISO form."""
    found = _ISO.fullmatch(value.strip()) if isinstance(value, str) else None
    if not found:
        return None
    offset = found["offset"] or ""
    try:
        moment = datetime.fromisoformat(found.group().removesuffix(offset) + offset.strip())
    except ValueError:
        return None
    return Time(moment, found["separator"] or "T", len(found["clock"] or ""), offset)


def zone_named(name: str) -> tzinfo:
    """Raises ValueError."""
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        hint = nearest(name, sorted(available_timezones())) or "Name one like `Europe/Paris` or `UTC`."
        raise ValueError(f"There is no time zone `{name[:80]}`. {hint}") from None


def local_zone_name() -> str:
    """The machine's zone, or UTC where that has no name."""
    from tzlocal import get_localzone_name

    try:
        name = get_localzone_name() or "UTC"
        ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        return "UTC"
    return name
