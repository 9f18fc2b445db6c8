"""Rows to an .xlsx workbook. Text never becomes a formula, a link or a number."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import DuplicateWorksheetName, InvalidWorksheetName
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from paws_extensions.data.records import as_text, is_number
from paws_schemas.errors import UsageError

MOST_ROWS = 1_048_576
MOST_COLUMNS = 16_384
LONGEST_TEXT = 32_767
_MOST_EXACT = 10**15
_WIDEST = 60
# With the real time in it, the same rows would give another file each time, and a rerun would redo what follows.
_CREATED = datetime(2000, 1, 1)


def write_excel(
    target: Path, sheets: Mapping[str, Iterable[Sequence[Any]]], date_columns: Collection[str] = ()
) -> None:
    """The first row of each sheet is its header."""
    with Workbook(target, {"constant_memory": True}) as workbook:
        workbook.set_properties({"created": _CREATED})
        styles = {
            "header": workbook.add_format({"bold": True}),
            "date": workbook.add_format({"num_format": "yyyy-mm-dd"}),
            "time": workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        }
        for name, rows in sheets.items():
            try:
                sheet = workbook.add_worksheet(name)
            except (InvalidWorksheetName, DuplicateWorksheetName) as error:
                raise UsageError("sheet_name", str(error), "Give the sheet another name.") from None
            _fill(sheet, rows, styles, date_columns)


def _fill(
    sheet: Worksheet, rows: Iterable[Sequence[Any]], styles: dict[str, Format], date_columns: Collection[str]
) -> None:
    names: Sequence[str] = ()
    widths: dict[int, int] = {}
    for row, values in enumerate(rows):
        if row >= MOST_ROWS or len(values) > MOST_COLUMNS:
            message = f"A sheet holds at most {MOST_ROWS:,} rows and {MOST_COLUMNS:,} columns."
            raise UsageError("sheet_full", message, "Write a CSV file instead.")
        names = names or values
        for column, value in enumerate(values):
            if value is None or value == "":
                continue
            text, where = as_text(value), f"Item {row}, field {names[column]}"
            widths[column] = max(widths.get(column, 0), len(text))
            if row and names[column] in date_columns:
                sheet.write_datetime(row, column, _time(text, where), styles["time" if ":" in text else "date"])
            elif isinstance(value, bool):
                sheet.write_boolean(row, column, value)
            elif is_number(value) and (isinstance(value, float) or abs(value) < _MOST_EXACT):
                sheet.write_number(row, column, value)
            elif len(text) <= LONGEST_TEXT:
                sheet.write_string(row, column, text, None if row else styles["header"])
            else:
                message = f"{where} has {len(text):,} characters, and a cell holds {LONGEST_TEXT:,}."
                raise UsageError("text_too_large", message, "Shorten it, or write a CSV file.")
    for column, width in widths.items():
        sheet.set_column(column, column, min(width + 2, _WIDEST))
    sheet.freeze_panes(1, 0)


def _time(text: str, where: str) -> datetime:
    try:
        # A spreadsheet knows no zones, so the clock is kept as it is written.
        time = datetime.fromisoformat(text).replace(tzinfo=None)
    except ValueError:
        time = datetime.min
    if time.year < 1900:
        message = f"{where} is {text[:100]}, which is not a date from 1900 on."
        raise UsageError("not_a_date", message, "Write it as 2026-03-01, or leave the field out of date_columns.")
    return time
