"""Reads and writes times in the forms that people use. Each function raises ValueError with the cause."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from itertools import product

from paws_common.times import Time, Zone, read_time

LONGEST_TIME = 200

_CODE = re.compile(r"%(-?)(.?)", re.S)
# Those that mean the same on every platform, and short forms of them that do not.
_CODES = "aAbBcdfGHIjmMpSuUVwWxXyYzZ%"
_SHORT_FORMS = {"F": "%Y-%m-%d", "T": "%H:%M:%S", "R": "%H:%M", "D": "%m/%d/%y", "e": "%-d"}
_EXAMPLE = 'Write it with strftime codes, like "%d/%m/%Y" or "%-d %B %Y, %H:%M".'
# Two that share no part, so that whatever the text leaves out shows as a difference.
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 3, 1))


def parse_time(text: str, format: str | None = None) -> str:
    """As ISO text. Without a format, only what can be read in just one way."""
    text = text.strip()
    if len(text) > LONGEST_TIME:
        raise ValueError("It is too long for a time.")
    if format is None:
        return text if read_time(text) else _parse_freely(text)
    if format == "%s":
        return str(Time(datetime(1970, 1, 1) + timedelta(seconds=float(text)), offset="Z"))
    format = _CODE.sub(r"%\2", checked_format(format))
    codes = {code for _, code in _CODE.findall(format)}
    if not codes & set("YyGcx"):
        raise ValueError("The format has no year. Add one to the text and to the format.")
    try:
        moment = datetime.strptime(text, format)
    except (ValueError, re.error) as error:
        raise ValueError(f"It does not fit the format: {error}.") from None
    return _iso(moment, has_clock=bool(codes & set("HIcXz")))


def format_time(time: Time, format: str, zone: Zone) -> str:
    def written(code: re.Match[str]) -> str:
        if code[2] == "s":
            return str(time.instant(zone) // timedelta(seconds=1))
        text = (time.aware(zone) if code[2] in "zZ" else time.moment).strftime(f"%{code[2]}")
        return text.lstrip("0") or "0" if code[1] else text

    return _CODE.sub(written, checked_format(format))


def checked_format(format: str) -> str:
    """With the short forms written out."""
    if "%" not in format or len(format) > LONGEST_TIME:
        raise ValueError(f"That is not a format for times. {_EXAMPLE}")
    for _, code in _CODE.findall(format):
        if code not in (*_CODES, *_SHORT_FORMS, "s"):
            raise ValueError(f"There is no code `%{code}`. {_EXAMPLE}")
    return _CODE.sub(lambda code: _SHORT_FORMS.get(code[2], code.group()), format)


def _parse_freely(text: str) -> str:
    from dateutil import parser

    # dateutil reads GMT+2 as POSIX does, which is two hours behind.
    text = re.sub(r"\b(?:GMT|UTC)(?=[-+]\d)", "", text)
    # Nobody writes the day between the year and the month.
    orders = [(False, True)] if re.match(r"\d{4}", text) else [(False, False), (True, False), (False, True)]
    try:
        readings = [
            parser.parse(text, default=default, dayfirst=day_first, yearfirst=year_first, tzinfos=_offset)
            for (day_first, year_first), default in product(orders, _DEFAULTS)
        ]
    except (parser.ParserError, ArithmeticError):
        raise ValueError('It is not a date. If it has a form of its own, give a format, like "%d.%m.%Y".') from None
    if readings[0].date() != readings[1].date():
        raise ValueError("It lacks the day, the month or the year.")
    if len(days := sorted({each.date().isoformat() for each in readings})) > 1:
        hint = 'Write it like "2026-03-05", or give `to_time` a format, like "%d/%m/%Y" or "%m/%d/%Y".'
        raise ValueError(f"It is ambiguous: it could be {' or '.join(days)}. {hint}")
    return _iso(readings[0], has_clock=readings[0].hour == readings[1].hour)


def _offset(name: str | None, seconds: int | None) -> tzinfo | None:
    if seconds is None and name:
        raise ValueError(f"`{name}` does not name one time zone. Give an offset, like +01:00.")
    return None if seconds is None else timezone(timedelta(seconds=seconds)) if seconds else UTC


def _iso(moment: datetime, *, has_clock: bool) -> str:
    return moment.isoformat() if has_clock else moment.date().isoformat()
