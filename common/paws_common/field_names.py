"""Names that must differ, such as those of the fields of records that are made from a table."""

from collections.abc import Container, Iterable
from itertools import chain, count


def distinct_names(header: Iterable[str]) -> list[str]:
    """A blank heading becomes `column_3`, and a repeated one `total_2`, so that no column is lost."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        names[free_name(" ".join(cell.split()) or f"column_{position}", names)] = None
    return list(names)


def free_name(wanted: str, taken: Container[str]) -> str:
    """`wanted`, or else the first of `wanted_2`, `wanted_3` and so on that is not taken."""
    return next(name for name in chain([wanted], (f"{wanted}_{n}" for n in count(2))) if name not in taken)
