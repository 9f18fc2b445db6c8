"""The kinds of value that a plan can ask for by name, of an input or with READ AS."""

import json
from typing import Any, Literal, assert_never

from paws_aol.units import read_number, unit_of
from paws_aol.values import is_number
from paws_common.json_text import loads_or
from paws_common.nesting import DEEPEST, is_too_deep
from paws_common.time_formats import parse_time

Kind = Literal["number", "text", "list", "record", "date", "boolean"]

KIND_NAMES: dict[str, str] = {
    "number": "a number",
    "text": "text",
    "list": "a list",
    "record": "a record",
    "date": "a date",
    "boolean": "true or false",
}
_TRUTHS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def kind_named_for(value: Any) -> Kind | None:
    kinds: dict[type, Kind] = {bool: "boolean", str: "text", list: "list", dict: "record"}
    return "number" if is_number(value) else kinds.get(type(value))


def convert(value: Any, kind: Kind) -> Any:
    """Text is converted, and any other value must be of the kind already. Raises ValueError with a hint."""
    text = value.strip() if isinstance(value, str) else None
    match kind:
        case "text":
            hint = "Put it in quotes."
        case "number":
            hint = "Write it like 12 or 2.5, with a point for decimals and no separators."
            value = read_number(text) if text and not unit_of(text) else value
        case "boolean":
            hint = "Give true or false."
            value = _TRUTHS.get(text.lower()) if text else value
        case "list" | "record":
            example = '["a", "b"]' if kind == "list" else '{"name": "value"}'
            hint = f"Give it as JSON, like {example}."
            value = loads_or(text, None) if text else value
        case "date":
            if text:
                return parse_time(text)
            hint = 'Write it like "2026-03-05".'
        case _:
            assert_never(kind)
    if is_too_deep(value):
        raise ValueError(f"It is nested more than {DEEPEST} deep. Flatten it.")
    if kind_named_for(value) != kind or not is_finite(value):
        raise ValueError(hint)
    return value


def is_finite(value: Any) -> bool:
    """Whether there is no NaN or infinity anywhere in it."""
    try:
        json.dumps(value, allow_nan=False, default=str)
    except (ValueError, RecursionError):
        return False
    return True
