"""The `data` extension."""

import json
import os
from typing import Annotated, Any

from pydantic import BaseModel, Field

from paws_common.places import FileRecord, file_record, write_atomically
from paws_common.text import read_text, tidy, unfenced
from paws_extensions.data import csv_cells, csv_layout, json_text, patterns, records
from paws_extensions.data.numbers import DecimalMark
from paws_extensions.data.records import Group
from paws_extensions.kit.serving import OVERWRITES, READ_ONLY, Extension, places
from paws_schemas.errors import UsageError

server = Extension("data", "Reshape text, lists and records, and read and write JSON and CSV.")


# The SDK gives no structured content for a bare `Any`.
class AnyValue(BaseModel):
    result: Any


@server.tool(annotations=READ_ONLY)
def query(data: dict[str, Any] | list[Any], expression: str) -> AnyValue:
    """Pick from a list or record with JMESPath, such as [?total > `100` && status == 'paid'].name"""
    return AnyValue(result=records.query(data, expression))


@server.tool(annotations=READ_ONLY)
def split(text: str, separator: str = "\n", trim: bool = True) -> list[str]:
    """Cut text at each separator (lines, unless given). With trim, pieces are stripped and empty ones dropped."""
    pieces = (text if "\r" in separator else tidy(text)).split(separator) if separator else list(text)
    return [piece.strip() for piece in pieces if piece.strip()] if trim else pieces


@server.tool(annotations=READ_ONLY)
def join(items: list[Any], separator: str = "\n", field: str | None = None) -> str:
    """Join items, or one field of each, into one text."""
    return separator.join(records.as_text(value) for value in records.values_of(items, field) if value is not None)


@server.tool(annotations=READ_ONLY)
def match(text: str, pattern: str, ignore_case: bool = False) -> list[Any]:
    """Every match of a regular expression: its text, its one group, a list of its groups, or a record of its
    named groups. ^ and $ match at each line."""
    return patterns.find_all(text, pattern, ignore_case)


@server.tool(annotations=READ_ONLY)
def replace(text: str, pattern: str, replacement: str, ignore_case: bool = False, literal: bool = False) -> str:
    r"""Replace every match of a regular expression; \1 or \g<name> inserts a group. With literal, both are plain."""
    return patterns.replace_all(text, pattern, replacement, ignore_case, literal)


@server.tool(annotations=READ_ONLY)
def group(items: list[Any], by: str) -> list[Group]:
    """Group records by a field, in order of first appearance."""
    return records.group(items, by)


@server.tool(name="sum", annotations=READ_ONLY)
def add_up(items: list[Any], field: str | None = None, decimal: DecimalMark | None = None) -> int | float:
    """The exact sum of numbers, or of one field of records. Empty values are skipped."""
    return records.total(records.values_of(items, field), decimal)


@server.tool(annotations=READ_ONLY)
def sort(items: list[Any], by: str | None = None, descending: bool = False) -> list[Any]:
    """Sort numbers, texts, or records by a field. Empty values come last."""
    return records.ordered(items, by, descending)


@server.tool(annotations=READ_ONLY)
def parse_json(path: str | None = None, text: str | None = None) -> AnyValue:
    """The value in a JSON file (path) or in JSON text. JSON Lines give a list."""
    content = _content(path, text)
    return AnyValue(result=json_text.parse(content, os.path.basename(path) if path else "The text"))


@server.tool(annotations=OVERWRITES)
def write_json(path: str, data: Any) -> FileRecord:
    """Write a value to a JSON file, replacing any that is there."""
    return _write(path, (json.dumps(data, ensure_ascii=False, indent=2) + "\n").encode("utf-8"))


@server.tool(annotations=READ_ONLY)
def parse_csv(
    path: str | None = None,
    text: str | None = None,
    separator: str | None = None,
    decimal: DecimalMark | None = None,
    header_line: Annotated[int, Field(ge=1)] | None = None,
    columns: Annotated[list[str] | None, Field(description="Names, for a file with no header")] = None,
    text_columns: Annotated[list[str] | None, Field(description="Columns that must not become numbers")] = None,
    keep_totals: bool = False,
    encoding: str | None = None,
) -> list[dict[str, Any]]:
    """The rows of a CSV file (path) or CSV text, as records named by the header. Columns of numbers become
    numbers; title and total rows are left out. The layout is detected unless given."""
    table = csv_layout.find_table(_content(path, text, encoding), separator, header_line, columns)
    rows = csv_cells.records_of(table, decimal, text_columns or [])
    return rows if keep_totals else csv_cells.without_totals(rows)


@server.tool(annotations=OVERWRITES)
def write_csv(
    path: str,
    items: list[dict[str, Any]],
    columns: list[str] | None = None,
    separator: str = ",",
    decimal: DecimalMark = ".",
) -> FileRecord:
    """Write records to a CSV file, replacing any that is there. Text that looks like a formula stays text."""
    return _write(path, csv_cells.csv_of(items, columns, separator, decimal))


def _content(path: str | None, text: str | None, encoding: str | None = None) -> str:
    if path and not text:
        return unfenced(read_text(places().existing_file(path), encoding))
    if path or text is None:
        raise UsageError("source_unclear", "Exactly one of path and text is needed.", "Give a file as path.")
    # A file given as text arrives as its path, which would read as a header with no rows.
    if "\n" not in text and os.path.isabs(text):
        raise UsageError("source_unclear", f"The text is a path, {text[:300]}.", "Give a file as path, not as text.")
    return unfenced(tidy(text))


def _write(path: str, content: bytes) -> FileRecord:
    target = places().writable(path)
    write_atomically(target, content)
    return file_record(target)
