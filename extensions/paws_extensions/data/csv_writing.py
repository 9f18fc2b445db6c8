"""Rows to CSV. Text never becomes a formula."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import Any

from paws_extensions.data.numbers import DecimalMark
from paws_schemas.errors import UsageError

_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")
_NEGATIVE_NUMBER = re.compile(r"-[0-9][0-9.,]*")
_FORMULA_AFTER_A_SEPARATOR = re.compile(r"[,;\t|]\s*[=+\-@]")
_EXCEL_TEXT = re.compile(r'="([^"]*)"')


def write_csv(target: Path, rows: Iterable[Sequence[Any]], separator: str = ",", decimal: DecimalMark = ".") -> None:
    """The first row is the header."""
    checked_separator(separator)
    all_ascii = True
    with TemporaryFile() as body, target.open("wb") as file:
        for row in rows:
            line = _line([_cell(value, decimal) for value in row], separator)
            all_ascii &= line.isascii()
            body.write(line.encode("utf-8"))
        # Excel reads UTF-8 only after a byte-order mark, which other programs are better off without.
        file.write(b"" if all_ascii else "\ufeff".encode())
        body.seek(0)
        copyfileobj(body, file)


def checked_separator(separator: str) -> str:
    if len(separator) != 1 or separator in '"\r\n':
        raise UsageError("csv_separator", f"{separator!r} cannot separate cells.", 'Give one character, such as ";".')
    return separator


def as_typed(cells: list[str]) -> list[str]:
    """Undoes the two ways of telling a spreadsheet that a cell is text."""
    together = "\n" + "\n".join(cells)
    return list(map(_as_typed, cells)) if "\n'" in together or '\n="' in together else cells


def _as_typed(cell: str) -> str:
    if wrapped := _EXCEL_TEXT.fullmatch(cell):
        return wrapped[1]
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _line(cells: list[str], separator: str) -> str:
    # A spreadsheet that splits at another separator would find a formula in `a;=1+1`, unless it is quoted.
    risky = any(map(_FORMULA_AFTER_A_SEPARATOR.search, cells))
    line = io.StringIO()
    csv.writer(line, delimiter=separator, quoting=csv.QUOTE_ALL if risky else csv.QUOTE_MINIMAL).writerow(cells)
    return line.getvalue()


def _cell(value: Any, decimal: DecimalMark) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) and not _NEGATIVE_NUMBER.fullmatch(value) else value
    if isinstance(value, float):
        return repr(value).replace(".", decimal)
    return str(value) if type(value) is int else json.dumps(value, ensure_ascii=False)
