"""A table whose columns have kinds. `parse_csv`, `parse_excel` and `sql` all get their values from here."""

import marshal
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from tempfile import SpooledTemporaryFile
from typing import Annotated, Any, Literal, assert_never

from pydantic import BaseModel, Field

from paws_extensions.data.columns import Column
from paws_extensions.data.layout import Batch, Table
from paws_extensions.data.numbers import DecimalMark, as_json, only
from paws_extensions.data.totals import without_totals
from paws_schemas.errors import UsageError

_BYTES_IN_MEMORY = 32_000_000

Kind = Literal["text", "number", "boolean"]

HeaderLine = Annotated[int, Field(ge=1)] | None
ColumnNames = Annotated[list[str] | None, Field(description="Names, for a file with no header")]
TextColumns = Annotated[list[str] | None, Field(description="Columns that must not become numbers")]
NumberColumns = Annotated[list[str] | None, Field(description="Columns that must be numbers")]
Sheet = Annotated[str | int | None, Field(description="Its name, or its place counted from 1")]


class ReadOptions(BaseModel):
    sheet: Sheet = None
    separator: str | None = None
    decimal: DecimalMark | None = None
    header_line: HeaderLine = None
    columns: ColumnNames = None
    text_columns: TextColumns = None
    number_columns: NumberColumns = None
    keep_totals: bool = False
    encoding: str | None = None


@dataclass(frozen=True)
class TypedTable:
    kinds: dict[str, Kind]
    batches: Iterator[Batch]
    """A number is written as `-1234.5`, a boolean as `true` or `false`, and a missing one as empty text."""

    def records(self) -> list[dict[str, Any]]:
        records: list[dict[str, Any]] = []
        for batch in self.batches:
            values = map(_values, batch.columns, self.kinds.values())
            records += [dict(zip(self.kinds, row, strict=True)) for row in zip(*values, strict=True)]
        return records


@dataclass(frozen=True)
class ColumnReader:
    kind: Kind
    convert: Callable[[list[str], list[int]], list[str]]
    """Takes cells and their lines."""


def typed(table: Table, columns: list[Column], readers: list[ColumnReader], options: ReadOptions) -> TypedTable:
    def converted(batch: Batch) -> Batch:
        pairs = zip(readers, batch.columns, strict=False)
        return Batch(batch.lines, [reader.convert(cells, batch.lines) for reader, cells in pairs])

    batches: Iterator[Batch] = map(converted, table.batches)
    if not options.keep_totals and any(column.says_total for column in columns):
        batches = without_totals(batches, [reader.kind == "number" for reader in readers])
    return TypedTable({column.name: reader.kind for column, reader in zip(columns, readers, strict=True)}, batches)


def studied(table: Table, options: ReadOptions) -> tuple[list[Column], Table]:
    """The columns after a look at every cell, and the table to read again. Blank ones with no heading are left out."""
    named = [*(options.text_columns or []), *(options.number_columns or [])]
    if table.names and (unknown := [name for name in named if name not in table.names]):
        present = ", ".join(table.names[: table.headed])
        raise UsageError("field_missing", f"There is no column {unknown[0]}.", f"There are: {present}.")
    columns = [Column(name) for name in table.names]
    batches = _set_aside(table.batches, columns)
    next(batches)
    while len(columns) > table.headed and columns[-1].is_blank:
        columns.pop()
    return columns, replace(table, batches=batches)


def _set_aside(batches: Iterator[Batch], columns: list[Column]) -> Iterator[Batch]:
    """Shows every batch to the columns, gives an empty one, and then gives them all again without parsing twice."""
    with SpooledTemporaryFile(_BYTES_IN_MEMORY) as file:
        sizes = []
        for batch in batches:
            for column, cells in zip(columns, batch.columns, strict=True):
                column.study(cells)
            sizes.append(file.write(marshal.dumps((batch.lines, batch.columns))))
        yield Batch([], [])
        file.seek(0)
        for size in sizes:
            yield Batch(*marshal.loads(file.read(size)))


def is_numbers(column: Column, options: ReadOptions, by_default: bool) -> bool:
    if column.name not in (options.number_columns or []):
        return by_default and not column.has_words and column.name not in (options.text_columns or [])
    if column.has_words:
        raise UsageError(
            "not_a_number",
            f"The column {column.name} holds words, codes or several currencies, so it cannot be numbers.",
            "Correct those cells, or leave it out of number_columns.",
        )
    return True


def number_reader(column: Column, shown_elsewhere: set[DecimalMark], options: ReadOptions) -> ColumnReader:
    mark = options.decimal or only(column.marks or shown_elsewhere)
    return ColumnReader("number", lambda cells, lines: column.digits(cells, lines, mark))


def _values(cells: list[str], kind: Kind) -> list[Any]:
    match kind:
        case "text":
            return cells
        case "number":
            numbers = {cell: as_json(Decimal(cell)) for cell in set(cells) if cell}
            return list(map(numbers.get, cells))
        case "boolean":
            return [cell == "true" if cell else None for cell in cells]
        case _:
            assert_never(kind)
