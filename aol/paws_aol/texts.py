"""What a quoted text means: its indentation, its escapes and the braces that may insert a value."""

import re
from collections.abc import Callable

from paws_aol.expressions import Value
from paws_aol.scanner import INNER_TEXT, QUOTES

Inserter = Callable[[str, int, bool], Value | None]
"""Takes what stands between two braces, its position in the text, and whether any value may stand there or only a
reference. Gives None if it is plain text."""

INSERTION_START = r"(?=[^\W\d]|[(\[]|[-\d](?![\d,]*\})|\\?[\"'][^\n]{0,200}?(?i: if ))"
"""What follows a brace that may open an insertion."""
LONGEST_INSERTION = 1_000

_ESCAPES = {'"': '"', "\\": "\\", "n": "\n", "t": "\t", "{": "{"}
_CURLY_ESCAPES = dict.fromkeys(QUOTES, '"')
_JSON_ESCAPES = {"/": "/", "r": "\r", "b": "\b", "f": "\f"}
_SPECIAL = re.compile(
    r"(?P<points>\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|\\u(?![dD][89a-fA-F])[0-9a-fA-F]{4})"
    r"|\\(?P<escape>.)|\n(?P<indent>[^\S\n]*)"
    r"|(?P<brace>\{)"
)
_REFERENCE = re.compile(r'\{((?:[^\W\d]|\()(?>(?:\[\\?"[^"\n]*+"\]|[^{}\n\[]++|\[)*))\}')
_ANY_VALUE = re.compile(
    rf"\{{(?:{INSERTION_START}|(?= +[^\W\d]))"
    rf'((?>(?:\\"[^"\n]*?\\"|[^{{}}"\\\n]++|{INNER_TEXT}|\{{[^{{}}\n]*+\}}|\\)+))\}}'
)


def delimiter_width(written: str) -> int:
    opening, closing = written[:3], written[-3:]
    straight = opening == closing == '"""'
    return 3 if len(written) >= 6 and (straight or set(opening + closing) <= set(QUOTES[1:])) else 1


def read_text(written: str, insert: Inserter | None, *, in_json: bool = False) -> tuple[str | Value, ...]:
    """The parts of a text that is given with its quotes."""
    start, end, margin = _body(written)
    escapes = _ESCAPES | (_JSON_ESCAPES if in_json else {}) | (_CURLY_ESCAPES if written[0] != '"' else {})
    parts: list[str | Value] = []
    plain: list[str] = []
    if start and written[start - 1] == "\n":
        start += min(margin, _indent(written[start:end].partition("\n")[0]))
    while found := _SPECIAL.search(written, start, end):
        plain.append(written[start : found.start()])
        start = found.end()
        if found["points"]:
            plain.append(bytes.fromhex(found["points"].replace("\\u", "")).decode("utf-16-be"))
        elif found["escape"]:
            plain.append(escapes.get(found["escape"], found.group()))
        elif found["indent"] is not None:
            plain.append("\n" + found["indent"][margin:])
        elif insert and (inserted := _insertion(written, found.start(), end, insert)):
            parts += ("".join(plain), inserted[0])
            plain, start = [], inserted[1]
        else:
            plain.append("{")
    parts.append("".join(plain) + written[start:end])
    return tuple(part for part in parts if part != "")


def _insertion(written: str, start: int, end: int, insert: Inserter) -> tuple[Value, int] | None:
    """The value in the braces that open at `start`, and where they end."""
    for pattern, limit in ((_REFERENCE, end), (_ANY_VALUE, min(end, start + LONGEST_INSERTION))):
        found = pattern.match(written, start, limit)
        if found and (value := insert(found[1], start + 1, pattern is _ANY_VALUE)):
            return value, found.end()
    return None


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _body(written: str) -> tuple[int, int, int]:
    """Its start and end, without lines that hold only its quotes, and the indentation that its lines share."""
    width = delimiter_width(written)
    start, end = width, len(written) - width
    first, *others = written[start:end].split("\n")
    if not others:
        return start, end, 0
    if not first.strip():
        start += len(first) + 1
    if not others[-1].strip():
        end -= len(others[-1]) + 1
    margin = min((_indent(line) for line in others if line.strip()), default=len(written))
    return start, max(start, end), margin
