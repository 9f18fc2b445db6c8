"""CSV as people save it, and Markdown tables."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, chain, islice
from pathlib import Path

from paws_common.markdown_tables import RULE, MarkdownTable, tables_in
from paws_common.separators import ROWS_SAMPLED, SAMPLE_CHARACTERS, SEPARATORS, separator_of
from paws_common.text import MOST_TEXT_BYTES, encoding_of_file, read_text, tidy, unfenced
from paws_extensions.data.columns import Column
from paws_extensions.data.csv_writing import as_typed, checked_separator
from paws_extensions.data.layout import BATCH_ROWS, RawRows, table_in
from paws_extensions.data.numbers import DecimalMark, written_number
from paws_extensions.data.typed_table import (
    ColumnReader,
    ReadOptions,
    TypedTable,
    is_numbers,
    number_reader,
    typed,
)
from paws_schemas.errors import UsageError

_EXCEL_HINT = re.compile(r'\A"?sep=(.)"?[,;\t]*(?=\n)', re.IGNORECASE)
_PIECE_CHARACTERS = 1_000_000
_TEXT = ColumnReader("text", lambda cells, _: as_typed(cells))


def read_csv(text: str, options: ReadOptions) -> TypedTable:
    if options.separator in (None, "|") and (table := _markdown_table(text, options.header_line)):
        return _read(iter([(table.lines, table.rows)]), options.model_copy(update={"header_line": table.lines[0]}))
    return _read(_csv_rows(_pieces_of_text(text), options.separator), options)


def read_csv_file(path: Path, options: ReadOptions) -> TypedTable:
    """Also a file that is too large to hold as one text."""
    if path.stat().st_size <= MOST_TEXT_BYTES:
        return read_csv(unfenced(read_text(path, options.encoding)), options)
    pieces = _pieces_of_file(path, options.encoding or encoding_of_file(path))
    return _read(_csv_rows(pieces, options.separator), options)


def _read(rows: Iterator[RawRows], options: ReadOptions) -> TypedTable:
    def readers(columns: list[Column], _: object) -> list[ColumnReader]:
        numeric = [each for each in columns if is_numbers(each, options, each.has_numbers and not each.holds_codes())]
        marks = set[DecimalMark]().union(*(column.marks for column in numeric))
        return [number_reader(column, marks, options) if column in numeric else _TEXT for column in columns]

    table = table_in(rows, options.header_line, options.columns)
    return typed(replace(table, names=as_typed(table.names)), readers, options)


def _markdown_table(text: str, header_line: int | None) -> MarkdownTable | None:
    rule = RULE.search(text, 0, SAMPLE_CHARACTERS)
    # After an odd number of quotes, it lies inside a cell of a CSV file.
    if not rule or text.count('"', 0, rule.start()) % 2:
        return None
    tables = [table for table in tables_in(text.split("\n")) if header_line in (None, table.lines[0])]
    if len(tables) > 1:
        lines = ", ".join(str(table.lines[0]) for table in tables[:20])
        raise UsageError("several_tables", f"There are tables on lines {lines}.", "Choose one with header_line.")
    return tables[0] if tables else None


def _csv_rows(pieces: Iterator[str], separator: str | None) -> Iterator[RawRows]:
    """Each piece of the text ends with a line."""
    start = next(pieces, "")
    if hint := _EXCEL_HINT.match(start):
        start, separator = start[hint.end() :], separator or hint[1]
    separator = checked_separator(separator or ("\t" if _is_one_column(start) else separator_of(start)))
    # A quote that is never closed would swallow the rest of the file unseen. This last line shows whether one did.
    end = ["\x1e"]
    text_lines = chain(chain.from_iterable(map(io.StringIO, chain([start], pieces))), end)
    reader = csv.reader(text_lines, delimiter=separator, skipinitialspace=separator != " ")
    lines: Sequence[int] = [1]
    with suppress(csv.Error):
        while (first := reader.line_num + 1) and (rows := list(islice(reader, BATCH_ROWS))):
            lines = range(first, reader.line_num + 1)
            if len(lines) > len(rows):
                lines = list(accumulate((1 + "".join(cells).count("\n") for cells in rows[:-1]), initial=first))
            if rows[-1] == end:
                yield lines[:-1], rows[:-1]
                return
            yield lines, rows
    raise UsageError("csv_open_quote", f"A quote on line {lines[-1]} is never closed.", 'Close it, or write it as "".')


def _pieces_of_text(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = text.find("\n", start + _PIECE_CHARACTERS) + 1 or len(text)
        yield text[start:end]
        start = end


def _pieces_of_file(path: Path, encoding: str) -> Iterator[str]:
    try:
        with path.open(encoding=encoding) as stream:
            while piece := stream.read(_PIECE_CHARACTERS) + stream.readline():
                yield tidy(piece)
    except (UnicodeDecodeError, LookupError):
        hint = 'Give its encoding, as in encoding: "cp1252", or save it as UTF-8.'
        raise UsageError("encoding_wrong", f"{path.name} is not {encoding} text throughout.", hint) from None


def _is_one_column(text: str) -> bool:
    """Under a lone heading, the comma of `1,5` or `Smith, Jo` separates nothing."""
    lines = [line for line in text[:SAMPLE_CHARACTERS].split("\n")[:ROWS_SAMPLED] if line.strip()]
    if len(lines) < 2 or any(separator in lines[0] for separator in SEPARATORS):
        return False
    return all(written_number(line) or re.fullmatch(r'[^,;|\t"]+(, [^,;|\t"]+)?', line) for line in lines[1:])
