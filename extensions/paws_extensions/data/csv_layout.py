"""Finds the table in a CSV file: its separator, its header, and the rows that are data."""

import csv
import io
import re
from dataclasses import dataclass

from paws_common.separators import ROWS_SAMPLED, SAMPLE_CHARACTERS, SEPARATORS, separator_of
from paws_extensions.data.numbers import MISSING, written_number
from paws_schemas.errors import UsageError

_EXCEL_HINT = re.compile(r'\A"?sep=(.)"?[,;\t]*(?=\n)', re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: list[str]
    """Trimmed, and without the empty ones at the end."""


@dataclass(frozen=True, slots=True)
class Table:
    names: list[str]
    rows: list[Row]


def find_table(text: str, separator: str | None, header_line: int | None, columns: list[str] | None) -> Table:
    if hint := _EXCEL_HINT.match(text):
        text, separator = text[hint.end() :], separator or hint[1]
    separator = separator or ("\t" if _is_one_column(text) else separator_of(text))
    rows = _rows(text, checked_separator(separator))
    if header_line:
        rows = [row for row in rows if row.line >= header_line]
        if not rows or rows[0].line != header_line:
            raise UsageError("csv_no_header", f"No row starts on line {header_line}.", "Correct header_line.")
    elif rows and not columns:
        rows = _from_the_header(rows)
    if not rows:
        return Table([], [])
    header = rows.pop(0).cells if header_line or not columns else []
    names = _distinct(columns or header)
    # Reports print the header again on each page.
    rows = [row for row in rows if row.cells != header or len(header) == 1]
    for row in rows:
        if len(row.cells) > len(names):
            raise UsageError(
                "csv_row_too_long",
                f"Line {row.line} has {len(row.cells)} cells, but there are {len(names)} columns: {', '.join(names)}.",
                "Put quotes around a cell that holds the separator, or give separator or header_line.",
            )
    return Table(names, rows[1:] if rows and _holds_units(rows[0], rows[1:50]) else rows)


def checked_separator(separator: str) -> str:
    if len(separator) != 1 or separator in '"\r\n':
        raise UsageError("csv_separator", f"{separator!r} cannot separate cells.", 'Give one character, such as ";".')
    return separator


def _rows(text: str, separator: str) -> list[Row]:
    # A quote that is never closed would swallow the rest of the file unseen. This last line shows whether one did.
    end = "\x1e"
    reader = csv.reader(io.StringIO(f"{text}\n{end}"), delimiter=separator, skipinitialspace=separator != " ")
    rows: list[Row] = []
    line = 1
    for cells in reader:
        if cells == [end]:
            return rows
        trimmed = [cell.strip().strip("\ufeff\u200b\0") for cell in cells]
        while trimmed and not trimmed[-1]:
            trimmed.pop()
        if trimmed:
            rows.append(Row(line, trimmed))
        opened, line = line, reader.line_num + 1
    raise UsageError("csv_open_quote", f"A quote on line {opened} is never closed.", 'Close it, or write it as "".')


def _is_one_column(text: str) -> bool:
    """Under a lone heading, the comma of `1,5` or `Smith, Jo` separates nothing."""
    lines = [line for line in text[:SAMPLE_CHARACTERS].split("\n")[:ROWS_SAMPLED] if line.strip()]
    if len(lines) < 2 or any(separator in lines[0] for separator in SEPARATORS):
        return False
    return all(written_number(line) or re.fullmatch(r'[^,;|\t"]+(, [^,;|\t"]+)?', line) for line in lines[1:])


def _has_numbers(row: Row) -> bool:
    return any(map(written_number, row.cells))


def _from_the_header(rows: list[Row]) -> list[Row]:
    start = next(index for index in range(len(rows)) if not _is_title(rows[index], rows[index + 1 : index + 50]))
    header = rows[start]
    numbers = [number for cell in header.cells if (number := written_number(cell))]
    if len(numbers) == len(header.cells) or any(len(number.readings) == 1 for number in numbers):
        raise UsageError(
            "csv_no_header",
            f"Line {header.line} looks like data, not a header: {', '.join(header.cells)[:200]}.",
            f"Name the columns with columns: [...], or give header_line: {header.line} if it is the header.",
        )
    return rows[start:]


def _is_title(row: Row, below: list[Row]) -> bool:
    widths = sorted(len(other.cells) for other in below)
    if not widths or len(row.cells) >= (usual := widths[len(widths) * 3 // 4]):
        return False
    set_apart = below[0].line > row.line + 1 or row.cells[0].endswith(":") or row.cells[0].startswith("#")
    spans_columns = "" in row.cells[1:] and not _has_numbers(below[0]) and any(map(_has_numbers, below[1:]))
    return set_apart or spans_columns or len(row.cells) <= usual / 2


def _holds_units(row: Row, below: list[Row]) -> bool:
    """A row such as `,,kg,$`: nothing but short words, each above a column of numbers."""

    def above_numbers(index: int) -> bool:
        cells = [other.cells[index] for other in below if index < len(other.cells) and other.cells[index]]
        return bool(cells) and all(map(written_number, cells))

    units = {index: cell for index, cell in enumerate(row.cells) if cell.casefold() not in MISSING}
    if row.cells[0] or not units:
        return False
    return all(re.fullmatch(r"[^0-9]{1,8}", unit) and above_numbers(index) for index, unit in units.items())


def _distinct(header: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = wanted = " ".join(cell.split()) or f"column_{position}"
        repeat = 1
        while name in names:
            repeat += 1
            name = f"{wanted}_{repeat}"
        names[name] = None
    return list(names)
