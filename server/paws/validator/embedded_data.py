"""Finds the data in a reply's text: all of it, or pieces that stand apart from the prose around them."""

import ast
import json
import re
from collections.abc import Iterator
from datetime import date, datetime
from typing import Any

from paws_common import json_text
from paws_common.field_names import distinct_names
from paws_common.markdown_tables import tables_in
from paws_schemas.errors import UsageError

NO_DATA: Any = object()

_STRING = r"""'(?>(?:[^'\\\n]|\\.)*)'|"(?>(?:[^"\\\n]|\\.)*)\""""
_PYTHON_TOKEN = re.compile(
    rf"(?P<string>{_STRING})|\b(?:\w++\.)?(?P<maker>Decimal|UUID|datetime|date)"
    r"\((?P<arguments>(?>(?:[^()]|\([^()]*+\))*))\)"
    r"|(?P<key>(?<=[{ ])-?[0-9]++(?=:))|\b(?:None|True|False)\b|,\s*+(?=[\])}])|[()]"
)
_IN_JSON = {"None": "null", "True": "true", "False": "false", "(": "[", ")": "]"}
_BRACKET = re.compile(rf"{_STRING}|[\[\]{{}}]")
_OPENS_DATA = re.compile(r"""\s*+(?:\{\s*+(?:["'}]|$)|\[\s*+(?:[\[({"'\]]|-?[0-9.]++\s*+,|$))""")
_AFTER_A_LABEL = re.compile(r"[^\[{]*: *(?=\[\s*(?:[{\]]|$)|\{)")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})\s*([\w-]*)\s*")
_DATA_LANGUAGES = ("", "json", "jsonl", "ndjson", "python", "py", "text", "txt", "markdown", "md")
_RESULT_SECTION = re.compile(r"^#{1,6} Results?:? *\n(.*?)(?=^#{1,6} |\Z)", re.DOTALL | re.MULTILINE | re.IGNORECASE)
_CUT_SHORT = re.compile(r"(?<!not )\btruncated\b(?!\W*false)", re.IGNORECASE)


class Misread(Exception):
    """Why a reply is not of the kind that was asked for, as a clause that starts with "it"."""


def whole_value(text: str) -> Any:
    """What the text is as JSON, JSON Lines or a Python literal; otherwise NO_DATA."""
    text = text.strip()
    try:
        return json_text.parse(text, "it")
    except UsageError:
        if not text.startswith(("[", "{", "(")) or (text[0] == "(" and "," not in text):
            return NO_DATA
    try:
        return json_text.parse(_PYTHON_TOKEN.sub(_as_json, text), "it")
    except (UsageError, ValueError, SyntaxError, TypeError):
        return NO_DATA


def result_section(text: str) -> str | None:
    """What stands under a heading `Result`, beside which a server tells what it did."""
    sections = _RESULT_SECTION.findall(text)
    return sections[0].strip() if len(sections) == 1 else None


def pieces_in(text: str) -> list[Any]:
    """The lists, records and tables amid Markdown. Raises Misread if one is broken or said to be incomplete."""
    lines = text.splitlines() if "\r" in text else text.split("\n")
    pieces: list[Any] = []
    tables = {table.start: table for table in tables_in(lines)}
    at = 0
    while at < len(lines):
        line, end = lines[at], at + 1
        if fence := _FENCE.fullmatch(line):
            end = next((below for below in range(end, len(lines)) if lines[below].strip() == fence[1]), len(lines))
            if fence[2].lower() in _DATA_LANGUAGES:
                inside = "\n".join(lines[at + 1 : end])
                pieces += pieces_in(inside) if (value := whole_value(inside)) is NO_DATA else [value]
            end += 1
        elif table := tables.get(at):
            pieces.append(
                records_from(table.rows[0], [row + [""] * (len(table.rows[0]) - len(row)) for row in table.rows[1:]])
            )
            end = table.end
        elif _OPENS_DATA.match(line, start := label.end() if (label := _AFTER_A_LABEL.match(line)) else 0):
            end = _end_of_data(lines, at)
            if (value := whole_value("\n".join([line[start:], *lines[at + 1 : end]]))) is NO_DATA:
                raise Misread("it holds data that is cut short, malformed, or not plain JSON values")
            pieces.append(value)
        elif _CUT_SHORT.search(line):
            raise Misread("it says that it was truncated")
        at = end
    return pieces


def records_from(header: list[str], rows: list[list[Any]]) -> list[dict[str, Any]]:
    names = distinct_names(header)
    for number, row in enumerate(rows, 1):
        if len(row) != len(names):
            raise Misread(f"its row {number} has {len(row)} cells under {len(names)} columns")
    return [dict(zip(names, row, strict=True)) for row in rows]


def _end_of_data(lines: list[str], start: int) -> int:
    """The line after the last bracket closes. Records on the lines that follow belong to it, as JSON Lines."""
    depth = 0
    for at in range(start, len(lines)):
        depth += sum(_depths(lines[at]))
        goes_on = at + 1 < len(lines) and lines[at].rstrip().endswith("}") and lines[at + 1].startswith("{")
        if depth <= 0 and not goes_on:
            return at + 1
    return len(lines)


def _depths(line: str) -> Iterator[int]:
    return (1 if sign in "[{" else -1 for sign in _BRACKET.findall(line) if len(sign) == 1)


def _as_json(token: re.Match[str]) -> str:
    if written := token["string"]:
        return json.dumps(ast.literal_eval(written) if "\\" in written else written[1:-1])
    if token["maker"] in ("date", "datetime"):
        numbers, _, zone = token["arguments"].partition(", tzinfo=")
        if zone not in ("", "datetime.timezone.utc"):
            raise ValueError(zone)
        made = (date if token["maker"] == "date" else datetime)(*map(int, numbers.split(",")))
        return json.dumps(made.isoformat() + "Z" * bool(zone))
    if token["maker"]:
        inner = token["arguments"].strip("'")
        return inner if token["maker"] == "Decimal" else json.dumps(inner)
    return json.dumps(token["key"]) if token["key"] else _IN_JSON.get(token[0], "")
