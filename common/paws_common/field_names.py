"""Names for the fields of records that are made from a table."""

from collections.abc import Iterable


def distinct_names(header: Iterable[str]) -> list[str]:
    """A blank heading becomes `column_3`, and a repeated one `total_2`, so that no column is lost."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = wanted = " ".join(cell.split()) or f"column_{position}"
        repeat = 1
        while name in names:
            repeat += 1
            name = f"{wanted}_{repeat}"
        names[name] = None
    return list(names)
