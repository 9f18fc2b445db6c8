"""Cells to values and back. A column is numbers only if all of it is, and text never becomes a formula."""

import csv
import io
import json
import re
from collections import defaultdict
from typing import Any

from paws_extensions.data.csv_layout import Table, checked_separator
from paws_extensions.data.numbers import (
    MISSING,
    DecimalMark,
    WrittenNumber,
    as_json,
    marks_shown_by,
    only,
    written_number,
)
from paws_schemas.errors import UsageError

_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")
_NEGATIVE_NUMBER = re.compile(r"-[0-9][0-9.,]*")
# Leading zeros, telephone numbers, and more digits than a spreadsheet keeps.
_CODE = re.compile(r"0[0-9].*|\+[0-9 ]{8,}|[0-9]{16,}")
_EXCEL_TEXT = re.compile(r'="([^"]*)"')
_TOTAL = re.compile(
    r"((grand|sub)[ -]?)?(totals?|totale|totaal|sum|summe|gesamt|summa|итого|合計|合计):?", re.IGNORECASE
)
_ROUNDING = 0.011


def records_of(table: Table, decimal: DecimalMark | None, text_columns: list[str]) -> list[dict[str, Any]]:
    if table.names and (unknown := [name for name in text_columns if name not in table.names]):
        raise UsageError("field_missing", f"There is no column {unknown[0]}.", f"There are: {', '.join(table.names)}.")
    cells = {
        name: [row.cells[index] if index < len(row.cells) else "" for row in table.rows]
        for index, name in enumerate(table.names)
    }
    numeric = {name: numbers for name in cells if name not in text_columns and (numbers := _numbers(cells[name]))}
    shown = {name: marks_shown_by(filter(None, numbers)) for name, numbers in numeric.items()}
    shown_anywhere = set[DecimalMark]().union(*shown.values())
    columns: dict[str, list[Any]] = {}
    for name in cells:
        if name in numeric:
            mark = decimal or only(shown[name] or shown_anywhere)
            columns[_as_typed(name)] = [
                as_json(number.value(mark, f"Line {row.line}, column {name}")) if number else None
                for row, number in zip(table.rows, numeric[name], strict=True)
            ]
        else:
            columns[_as_typed(name)] = [_as_typed(cell) for cell in cells[name]]
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def without_totals(records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Leaves out rows that are called a total and are one. Adding up a column would count them twice."""
    kept = []
    overall: defaultdict[str, float] = defaultdict(float)
    section: defaultdict[str, float] = defaultdict(float)
    for record in records:
        numbers = {name: value for name, value in record.items() if isinstance(value, int | float)}
        label = next((value for value in record.values() if isinstance(value, str) and value), "")
        if _TOTAL.fullmatch(label) and any(
            name in sums and abs(value - sums[name]) < _ROUNDING
            for name, value in numbers.items()
            for sums in (overall, section)
            if value
        ):
            section.clear()
            continue
        kept.append(record)
        for name, value in numbers.items():
            overall[name] += value
            section[name] += value
    return kept


def csv_of(items: list[dict[str, Any]], columns: list[str] | None, separator: str, decimal: DecimalMark) -> bytes:
    present = list(dict.fromkeys(name for item in items for name in item))
    if items and (unknown := [name for name in columns or [] if name not in present]):
        raise UsageError("field_missing", f"No item has a field {unknown[0]}.", f"They have: {', '.join(present)}.")
    names = columns or present
    rows: list[list[Any]] = [names, *([item.get(name) for name in names] for item in items)] if names else []
    lines = [_line([_cell(value, decimal) for value in row], checked_separator(separator)) for row in rows]
    text = "".join(lines)
    # Excel reads UTF-8 only after a byte-order mark, which other programs are better off without.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _line(cells: list[str], separator: str) -> str:
    # A spreadsheet that splits at another separator would find a formula in `a;=1+1`, unless it is quoted.
    risky = any(re.search(r"[,;\t|]\s*[=+\-@]", cell) for cell in cells)
    line = io.StringIO()
    csv.writer(line, delimiter=separator, quoting=csv.QUOTE_ALL if risky else csv.QUOTE_MINIMAL).writerow(cells)
    return line.getvalue()


def _numbers(cells: list[str]) -> list[WrittenNumber | None] | None:
    numbers: list[WrittenNumber | None] = []
    for cell in cells:
        if cell.casefold() in MISSING:
            numbers.append(None)
        elif not _CODE.fullmatch(cell) and (number := written_number(cell)):
            numbers.append(number)
        else:
            return None
    currencies = {number.currency for number in numbers if number and number.currency}
    return numbers if any(numbers) and len(currencies) <= 1 else None


def _as_typed(cell: str) -> str:
    """Undoes the two ways of telling a spreadsheet that a cell is text."""
    if wrapped := _EXCEL_TEXT.fullmatch(cell):
        return wrapped[1]
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _cell(value: Any, decimal: DecimalMark) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) and not _NEGATIVE_NUMBER.fullmatch(value) else value
    text = json.dumps(value, ensure_ascii=False)
    return text.replace(".", decimal) if isinstance(value, float) else text
