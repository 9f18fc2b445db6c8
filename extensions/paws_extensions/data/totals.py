"""Finds the rows that are called a total and are one. Adding up a column would count them twice."""

from collections.abc import Iterable, Iterator
from math import fsum

from paws_extensions.data.columns import TOTAL
from paws_extensions.data.layout import Batch

_ROUNDING = 0.011


def total_lines(batches: Iterable[Batch], numeric: list[bool]) -> Iterator[int]:
    overall = section = [0.0] * sum(numeric)
    for batch in batches:
        numbers = [cells for cells, is_numbers in zip(batch.columns, numeric, strict=True) if is_numbers]
        texts = [cells for cells, is_numbers in zip(batch.columns, numeric, strict=True) if not is_numbers]
        start = 0
        for end in [*_called_total(texts), len(batch.lines)]:
            above = _sums(numbers, start, end)
            overall, section = _added(overall, above), _added(section, above)
            start, own = end, _sums(numbers, end, end + 1)
            pairs = (pair for sums in (overall, section) for pair in zip(own, sums, strict=True))
            if any(value and abs(value - expected) < _ROUNDING for value, expected in pairs):
                yield batch.lines[end]
                start, section = end + 1, [0.0] * len(numbers)


def _called_total(texts: list[list[str]]) -> list[int]:
    if not any(any(map(TOTAL.fullmatch, set(cells))) for cells in texts):
        return []
    labels = (next(filter(None, row), "") for row in zip(*texts, strict=True))
    return [index for index, label in enumerate(labels) if TOTAL.fullmatch(label)]


def _sums(numbers: list[list[str]], start: int, end: int) -> list[float]:
    return [fsum(map(float, filter(None, cells[start:end]))) for cells in numbers]


def _added(sums: list[float], more: list[float]) -> list[float]:
    return [one + other for one, other in zip(sums, more, strict=True)]
