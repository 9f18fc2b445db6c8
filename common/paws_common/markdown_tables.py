"""Markdown tables, read and written so that a cell's text comes through unchanged.

A Markdown parser would not do for reading: it drops the cells of a row that is too long, and takes the stars of
`2*3*4` for emphasis.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

RULE = re.compile(r"^(?=.*\|)[ \t]*+\|?(?>(?:[ \t]*+:?-++:?[ \t]*+(?:\||$))+)[ \t]*$", re.MULTILINE)
"""The line of dashes under a header."""
_CELL = re.compile(r"((?>(?:\\.?|[^|\\])*))(?:\||$)")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])|<br ?/?>")
_BOLD = re.compile(r"\*\*([^*]+)\*\*")
_MARKUP = re.compile(r"[\\|*`\[<~$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")


@dataclass(frozen=True, slots=True)
class MarkdownTable:
    start: int
    end: int
    """It fills `lines[start:end]`."""
    lines: list[int]
    """The number of each row's line."""
    rows: list[list[str]]
    """The header first."""


def tables_in(lines: Sequence[str]) -> Iterator[MarkdownTable]:
    end = 0
    for index, line in enumerate(lines):
        # Further down, dashes are a row of missing values.
        is_second_row = index > end and "|" in lines[index - 1] and (index == 1 or "|" not in lines[index - 2])
        if is_second_row and RULE.match(line):
            end = next((below for below in range(index, len(lines)) if "|" not in lines[below]), len(lines))
            numbers = [index, *range(index + 2, end + 1)]
            # Converters put an empty header above a table that had none marked.
            if len(numbers) > 1 and not any(_cells(lines[index - 1])):
                del numbers[0]
            yield MarkdownTable(index - 1, end, numbers, [_cells(lines[number - 1]) for number in numbers])


def table_text(names: Sequence[str], rows: Sequence[Sequence[str]], right_aligned: Sequence[bool]) -> str:
    rule = "| " + " | ".join("---:" if right else "---" for right in right_aligned) + " |"
    return "\n".join([_line(names), rule, *map(_line, rows)]) + "\n"


def _line(cells: Sequence[str]) -> str:
    return "| " + " | ".join(re.sub(r"\r\n?|\n", "<br>", _MARKUP.sub(r"\\\g<0>", cell)) for cell in cells) + " |"


def _cells(line: str) -> list[str]:
    cells = [found[1].strip() for found in _CELL.finditer(line.strip().removeprefix("|")) if found[0]]
    plain = (bold[1] if (bold := _BOLD.fullmatch(cell)) else cell for cell in cells)
    return [_ESCAPE.sub(lambda escape: escape[1] or "\n", cell) for cell in plain]
