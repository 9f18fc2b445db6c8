"""When a schedule's slots fall. Slots are instants, so a change of the clock neither makes nor removes one."""

import math
from dataclasses import dataclass
from datetime import datetime, tzinfo

from cronsim import CronSim, CronSimError

from paws_common.times import zone_named
from paws_schemas.errors import UsageError

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
_CRON_HINT = 'Write minute, hour, day, month and weekday, as in "0 8 * * MON-FRI" for weekdays at eight.'


@dataclass(frozen=True)
class Interval:
    seconds: float
    origin: float

    def slot_after(self, moment: float) -> float:
        # The small addition keeps a slot from being rounded to just before itself, and so found again.
        return self.origin + (math.floor((moment - self.origin + 1e-4) / self.seconds) + 1) * self.seconds


@dataclass(frozen=True)
class Cron:
    expression: str
    zone: str

    def slot_after(self, moment: float) -> float:
        """A time of day that daylight saving skips falls just after the gap; one that it repeats, the first time."""
        fields = self._fields()
        # The library minds daylight saving only where there is no field for seconds.
        second = int(fields.pop(0)) if len(fields) == 6 and fields[0].isdecimal() else 0
        for found in CronSim(" ".join(fields), datetime.fromtimestamp(moment - second, read_zone(self.zone))):
            if (slot := found.timestamp() + second) > moment:
                return slot
        raise UsageError("bad_schedule", f"{self.expression!r} names a day that never comes.", _CRON_HINT)

    def explain(self) -> str:
        """Raises UsageError for an expression that cannot be read."""
        try:
            return f"{CronSim(' '.join(self._fields()), datetime.min).explain()} ({self.zone})"
        except CronSimError as error:
            message = f"{self.expression[:100]!r} is not a cron expression: {str(error).lower()}."
            raise UsageError("bad_schedule", message, _CRON_HINT) from error

    def _fields(self) -> list[str]:
        return _SHORTHANDS.get(self.expression.strip().lower(), self.expression).split()


def read_zone(name: str) -> tzinfo:
    try:
        return zone_named(name)
    except ValueError as error:
        raise UsageError("bad_timezone", str(error)) from None
