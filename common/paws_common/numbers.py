"""Numbers as people mean them: decimal, and also when a tool or a file gives them as text."""

import math
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

DECIMAL = Context(prec=700, rounding=ROUND_HALF_UP)
"""Wide enough to hold any sum or product of two JSON numbers exactly."""

_NUMERIC_TEXT = re.compile(r"\s*[-+]?(?:[0-9]{1,300}(?:\.[0-9]{1,300})?|\.[0-9]{1,300})\s*")
_LARGEST_WHOLE_FLOAT = 2**53


def exact(value: Any) -> Decimal | None:
    """A number, or plain numeric text such as "-9.50", as a decimal. None for anything else."""
    if isinstance(value, float):
        if not math.isfinite(value):
            return None
        # A float that needs over 15 digits is a quotient or a measurement, and not a decimal that somebody wrote.
        short = f"{value:.15g}"
        return Decimal(short if float(short) == value else value)
    if isinstance(value, str):
        return Decimal(value) if _NUMERIC_TEXT.fullmatch(value) else None
    return Decimal(value) if isinstance(value, int | Decimal) and not isinstance(value, bool) else None


def plain(number: Decimal) -> int | float:
    """As a JSON number, which is an integer if it is whole. Raises OverflowError past 1e308."""
    near = float(number)
    if math.isinf(near):
        raise OverflowError
    if abs(near) < _LARGEST_WHOLE_FLOAT:
        return int(near) if near.is_integer() else near
    return int(number) if number.as_tuple().exponent == 0 else near


def as_number(value: Any) -> int | float | None:
    number = exact(value)
    return None if number is None else plain(number)


def rounded(number: Decimal, places: int) -> Decimal:
    """Half goes away from zero."""
    result = DECIMAL.quantize(number, Decimal(1).scaleb(-places))
    return result if result else result.copy_abs()
