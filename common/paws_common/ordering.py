"""The order of values, which a plan's conditions and functions share with `data.sort`."""

from collections.abc import Callable, Sequence
from typing import Any

from paws_common.numbers import exact
from paws_common.times import Zone, read_time


def sort_keys(values: Sequence[Any], zone: Zone) -> Sequence[Any]:
    """Numbers if all are numeric, instants if all are times, and otherwise texts. Raises ValueError for a mix."""
    if all(type(value) in (int, float) for value in values):
        return values
    if numbers := _read_all(exact, values):
        return numbers
    if times := _read_all(read_time, values):
        in_one_zone = not any(time.offset for time in times)
        return [time.moment if in_one_zone else time.instant(zone) for time in times]
    if all(isinstance(value, str) for value in values):
        return values
    raise ValueError("Only numbers, times or texts can be put in order, and not a mix of them.")


def _read_all(read: Callable[[Any], Any], values: Sequence[Any]) -> list[Any] | None:
    found = []
    for value in values:
        found.append(read(value))
        if found[-1] is None:
            return None
    return found
