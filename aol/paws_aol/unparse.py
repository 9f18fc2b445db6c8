"""Writes values and conditions as AOL text that reads back the same."""

import math
import re
from typing import Any, assert_never

from paws_aol import expressions as ex
from paws_aol.texts import INSERTION_START
from paws_common.text import truncate

NEGATIONS = {"contains": "contain", "starts with": "start with", "ends with": "end with", "matches": "match"}
"""What follows `does not`."""

_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t", "{": "\\{"}
_NEEDS_ESCAPE = re.compile(r'["\\\x00-\x1f\x7f\x85\u2028\u2029\ud800-\udfff]|\{' + INSERTION_START)
_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2}
_TAKEN_AFTER_IS = re.compile(r"(not|between|empty|blank|silent|text)\b", re.I)
_TAKES_OF = re.compile(r"^(first|last|item|count|size|duration|width|height)\b", re.I)
_MOST_ITEMS_SHOWN = 20


def quote(value: Any) -> str:
    """Any JSON value as AOL. What JSON cannot hold is replaced: NaN by `nothing`, half a character by U+FFFD."""
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return "nothing"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        return repr(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_key(str(name))}: {quote(item)}" for name, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(quote, value)) + "]"
    return f'"{_escape(str(value))}"'


def abbreviate(value: Any, longest: int = 200) -> str:
    """The start of a value, for a message. It costs little however large the value is."""
    return truncate(quote(_pruned(value, longest, 3)), longest)


def show_value(value: ex.Value) -> str:
    match value:
        case ex.Constant():
            return "null" if value.null else quote(value.value)
        case ex.Number():
            return value.written or quote(value.value)
        case ex.Text():
            return '"' + "".join(map(_text_part, value.parts)) + '"'
        case ex.ListOf():
            return "[" + ", ".join(map(show_value, value.items)) + "]"
        case ex.RecordOf():
            return "{" + ", ".join(f"{_key(pair.name)}: {show_value(pair.value)}" for pair in value.fields) + "}"
        case ex.Name():
            return value.name
        case ex.Member():
            owner, key = _grouped(value.of, not isinstance(value.of, ex.Name | ex.Member)), value.key
            if isinstance(key, str) and key.isidentifier():
                return f"{owner}.{key}"
            if isinstance(key, str | int):
                return f"{owner}[{quote(key)}]"
            return f"{owner}[{_grouped(key, isinstance(key, ex.Text | ex.Number))}]"
        case ex.Apply() if len(value.arguments) > 1 and value.function != "item":
            return f"{value.function}({', '.join(map(show_value, value.arguments))})"
        case ex.Apply():
            *others, subject = value.arguments
            words = " ".join([value.function, *map(_position, others)])
            return f"{words} of {_grouped(subject, isinstance(subject, ex.Arithmetic))}"
        case ex.ListFrom():
            numbered = f", NUMBERED {value.numbered}" if value.numbered else ""
            condition = f" IF {show_condition(value.condition)}" if value.condition else ""
            return f"[{show_value(value.value)} FOR EACH {value.item} IN {show_value(value.over)}{numbered}{condition}]"
        case ex.Choice():
            condition = show_condition(value.condition)
            return f"({show_value(value.then)} IF {condition} OTHERWISE {show_value(value.otherwise)})"
        case ex.Insertion():
            return show_value(value.value) if '"' in value.written else value.written
        case ex.Arithmetic():
            left = _grouped(value.left, _precedence(value.left) < _precedence(value))
            return f"{left} {value.operator} {_grouped(value.right, _precedence(value.right) <= _precedence(value))}"
        case _:
            assert_never(value)


def show_condition(condition: ex.Condition) -> str:
    if isinstance(condition, ex.Joined):
        return f" {condition.word} ".join(_joined_part(part, condition.word) for part in condition.parts)
    subject = show_value(condition.subject)
    return subject if isinstance(condition, ex.IsTrue) else f"{subject} {_predicate(condition)}"


def _predicate(condition: ex.Compare | ex.Between | ex.Quality | ex.HasFormat | ex.Satisfies) -> str:
    if isinstance(condition, ex.Satisfies):
        extra = "" if condition.confidence == ex.Satisfies.confidence else f" with confidence {condition.confidence}"
        return f"satisfies {show_value(condition.criterion)}{extra}"
    verb = "is not" if condition.negated else "is"
    match condition:
        case ex.Compare() if condition.relation in NEGATIONS:
            words = f"does not {NEGATIONS[condition.relation]}" if condition.negated else condition.relation
            return f"{words} {show_value(condition.other)}"
        case ex.Compare(relation="is"):
            other = show_value(condition.other)
            return f"{verb} ({other})" if _TAKEN_AFTER_IS.match(other) else f"{verb} {other}"
        case ex.Compare():
            return f"{verb} {condition.relation} {show_value(condition.other)}"
        case ex.Between():
            return f"{verb} between {show_value(condition.low)} and {show_value(condition.high)}"
        case ex.HasFormat():
            return f"{verb} a {condition.format} file"
        case ex.Quality(quality="exists"):
            return "does not exist" if condition.negated else "exists"
        case ex.Quality():
            article = "a " if condition.quality in ("number", "list", "record") else ""
            return f"{verb} {article}{condition.quality}"
        case _:
            assert_never(condition)


def _joined_part(part: ex.Condition, word: str) -> str:
    loose = isinstance(part, ex.Joined) and (part.word == "or" or word == "and")
    return f"({show_condition(part)})" if loose else show_condition(part)


def _position(value: ex.Value) -> str:
    return _grouped(value, not isinstance(value, ex.Number | ex.Name | ex.Member) or _TAKES_OF.match(show_value(value)))


def _precedence(value: ex.Value) -> int:
    return _PRECEDENCE[value.operator] if isinstance(value, ex.Arithmetic) else 3


def _grouped(value: ex.Value, needed: object) -> str:
    return f"({show_value(value)})" if needed else show_value(value)


def _text_part(part: str | ex.Value) -> str:
    return _escape(part) if isinstance(part, str) else "{" + show_value(part) + "}"


def _key(name: str) -> str:
    return name if name.isidentifier() else quote(name)


def _escape(text: str) -> str:
    return _NEEDS_ESCAPE.sub(_escaped, text)


def _escaped(found: re.Match[str]) -> str:
    letter = found.group()
    return "\ufffd" if "\ud800" <= letter <= "\udfff" else _ESCAPES.get(letter, f"\\u{ord(letter):04x}")


def _pruned(value: Any, longest: int, depth: int) -> Any:
    if isinstance(value, str):
        return value[:longest]
    if not isinstance(value, list | dict):
        return value
    if depth == 0:
        return "…" if value else value
    more = len(value) > _MOST_ITEMS_SHOWN
    if isinstance(value, list):
        return [_pruned(item, longest, depth - 1) for item in value[:_MOST_ITEMS_SHOWN]] + ["…"] * more
    names = zip(value, range(_MOST_ITEMS_SHOWN), strict=False)
    return {name: _pruned(value[name], longest, depth - 1) for name, _ in names} | ({"…": "…"} if more else {})
