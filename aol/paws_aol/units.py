"""Numbers as a plan writes them, with their units."""

import math
import re
import sys
from decimal import Context, Decimal

TIME_UNITS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
SIZE_UNITS = {"byte": 1, "kb": 10**3, "mb": 10**6, "gb": 10**9}
LARGEST_NUMBER = sys.float_info.max

_UNITS = TIME_UNITS | SIZE_UNITS
_NUMBER = re.compile(r"([-+]?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:e[-+]?[0-9]{1,5})?)\s*([a-z]*)")
_LONGEST_NUMBER = 400


def unit_of(written: str) -> str:
    """The last word, in the singular and in lower case; empty for a bare number."""
    found = _NUMBER.fullmatch(written.lower())
    return found[2].removesuffix("s") if found else ""


def read_number(written: str) -> int | float | None:
    """In seconds or bytes, where there is a unit. None if it is no number, or too large to be one."""
    found = _NUMBER.fullmatch(written.lower())
    if not found or len(found[1]) > _LONGEST_NUMBER:
        return None
    digits = found[1]
    if not found[2]:
        number = int(digits) if digits.lstrip("+-").isdigit() else float(digits)
        return number if abs(number) <= LARGEST_NUMBER else None
    if (scale := _UNITS.get(unit_of(written))) is None:
        return None
    # Decimal, so that 1.1 hours is 3960 and not a hair more.
    exact = Context(prec=_LONGEST_NUMBER).multiply(Decimal(digits), scale)
    if not math.isfinite(float(exact)):
        return None
    return int(exact) if exact == exact.to_integral_value() else float(exact)
