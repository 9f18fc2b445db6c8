"""Setting one value in JSON text, leaving every other character, comments included, where it is."""

import json
import re
from collections.abc import Sequence
from typing import Any

from paws.config.json_source import tokens_of

_INDENT = re.compile(r'^([ \t]+)"', re.MULTILINE)

Tokens = list[re.Match[str]]


def with_value(text: str, path: Sequence[str], value: Any) -> str:
    """`text` is a record in valid JSON, but for comments and last commas, or is blank. Lines end in LF."""
    tokens = tokens_of(text)
    if not tokens:
        return with_value(f"{text.rstrip()}\n{{}}\n".lstrip(), path, value)
    unit = found[1] if (found := _INDENT.search(text)) else "  "
    start, depth = 0, 0
    while depth < len(path) and tokens[start][0] == "{" and (member := _member(tokens, start, path[depth])):
        start, depth = member, depth + 1
    opening, closing = tokens[start], tokens[_end_of(tokens, start)]
    if depth == len(path) or opening[0] != "{":
        return text[: opening.start()] + _written(path[depth:], value, unit, depth) + text[closing.end() :]

    last = tokens[_end_of(tokens, start) - 1]
    comma, trailing = "" if last[0] in ("{", ",") else ",", text[last.end() : closing.start()].rstrip()
    added = f"{json.dumps(path[depth], ensure_ascii=False)}: {_written(path[depth + 1 :], value, unit, depth + 1)}"
    return (
        f"{text[: last.end()]}{comma}{trailing}\n{unit * (depth + 1)}{added}\n{unit * depth}{text[closing.start() :]}"
    )


def _written(path: Sequence[str], value: Any, unit: str, depth: int) -> str:
    for key in reversed(path):
        value = {key: value}
    return json.dumps(value, indent=unit, ensure_ascii=False).replace("\n", f"\n{unit * depth}")


def _end_of(tokens: Tokens, start: int) -> int:
    """The last token of the value that starts at `start`."""
    depth = 0
    for place in range(start, len(tokens)):
        depth += (tokens[place][0] in ("{", "[")) - (tokens[place][0] in ("}", "]"))
        if not depth:
            break
    return place


def _member(tokens: Tokens, record: int, key: str) -> int | None:
    """Where the value of `key` starts. Of a key given twice, the last counts, as it does for JSON readers."""
    found, place = None, record + 1
    while tokens[place][0] != "}":
        if json.loads(tokens[place][0]) == key:
            found = place + 2
        place = _end_of(tokens, place + 2) + 1
        place += tokens[place][0] == ","
    return found
