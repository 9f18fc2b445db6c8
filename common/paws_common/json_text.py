"""JSON as it is found: alone, or one value a line."""

import json
import math
import re
from collections.abc import Callable
from typing import Any, NoReturn

from paws_common.nesting import DEEPEST, is_too_deep
from paws_schemas.errors import UsageError

_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_SPACE = re.compile(r"\s*")


def parse(text: str, source: str) -> Any:
    decoder = json.JSONDecoder(object_pairs_hook=_record, parse_float=_finite, parse_constant=_finite)
    values: list[Any] = []
    end = 0
    try:
        while (start := _after_space(text, end)) < len(text):
            if values and "\n" not in text[end:start]:
                raise json.JSONDecodeError("More follows the value", text, start)
            value, end = decoder.raw_decode(text, start)
            values.append(value)
        if any(map(is_too_deep, values)):
            raise RecursionError
        if _SURROGATE.search(text) and re.search("[\ud800-\udfff]", json.dumps(values, ensure_ascii=False)):
            raise ValueError("a \\ud800 to \\udfff escape lacks its other half")
    except json.JSONDecodeError as error:
        raise UsageError(
            "json_invalid",
            f"{source} is not JSON at line {error.lineno}, column {error.colno}, "
            f"near {text[max(0, error.pos - 20) : error.pos + 20]!r}: {error.msg}.",
            "JSON needs straight double quotes, and allows no comments and no comma before a closing bracket.",
        ) from None
    except RecursionError:
        raise UsageError("json_invalid", f"{source} is nested over {DEEPEST} deep.", "Flatten it.") from None
    except ValueError as error:
        raise UsageError("json_invalid", f"{source} cannot be read: {error}.", "Correct it there.") from None
    if not values:
        raise UsageError("json_invalid", f"{source} is empty.", "Give a JSON value.")
    return values[0] if len(values) == 1 else values


def loads_or(text: str | bytes, otherwise: Any, parse_constant: Callable[[str], Any] | None = None) -> Any:
    """For text that may or may not be JSON."""
    try:
        return json.loads(text, parse_constant=parse_constant)
    except (ValueError, RecursionError):
        return otherwise


def refuse_constant(name: str) -> NoReturn:
    """As `parse_constant`, since Python would read NaN and Infinity."""
    raise ValueError(f"{name} is not a JSON number")


def _after_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _record(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for name, value in pairs:
        if record.setdefault(name, value) != value:
            raise ValueError(f"one record has two values for {name!r}")
    return record


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a number that JSON can hold")
    return number
