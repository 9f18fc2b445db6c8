"""JSON Schema as servers mean it, where that differs from what the standard says."""

from collections.abc import Iterator
from typing import Any

from paws_common.numbers import DECIMAL, exact

_HOLD_VALUES = ("const", "default", "enum", "examples")
_HOLD_NAMES = ("properties", "patternProperties", "$defs", "definitions")
_DEEPEST = 100


def with_nulls(schema: Any, depth: int = 0) -> Any:
    """A copy in which OpenAPI's `nullable: true` is said in standard words."""
    if depth > _DEEPEST or not isinstance(schema, dict | list):
        return schema
    if isinstance(schema, list):
        return [with_nulls(each, depth + 1) for each in schema]
    made: dict[str, Any] = {}
    for key, part in schema.items():
        if key in _HOLD_NAMES and isinstance(part, dict):
            made[key] = {name: with_nulls(each, depth + 1) for name, each in part.items()}
        else:
            made[key] = part if key in _HOLD_VALUES else with_nulls(part, depth + 1)
    if True not in (made.pop("nullable", None), made.pop("x-nullable", None)):
        return made
    if made.keys() & {"$ref", "allOf", "anyOf", "oneOf", "const"}:
        return {key: made[key] for key in ("description", "default") if key in made} | {
            "anyOf": [made, {"type": "null"}]
        }
    types = made.get("type")
    for key, listed, null in (
        ("type", [types] if isinstance(types, str) else types, "null"),
        ("enum", made.get("enum"), None),
    ):
        if isinstance(listed, list) and null not in listed:
            made[key] = [*listed, null]
    return made


def multiple_of(_validator: Any, step: Any, value: Any, _schema: Any) -> Iterator[Exception]:
    """For jsonschema, whose own test is binary: to it 19.99 is no multiple of 0.01."""
    from jsonschema import ValidationError

    number, unit = None if isinstance(value, str) else exact(value), exact(step)
    if number and unit and DECIMAL.remainder(number, unit):
        yield ValidationError(f"{value!r} is not a multiple of {step}")
