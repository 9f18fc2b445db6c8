"""Reading a tool call's arguments as hosts really send them: objects as JSON text, and blanks for what is absent."""

import json
import math
from typing import Any

from mcp_types import Tool

from paws_common.json_text import loads_or
from paws_schemas.errors import UsageError
from paws_schemas.nearest import nearest

_BLANKS: tuple[Any, ...] = (None, "", [], {})
_WANTED = {
    "string": "text",
    "array": "a list of texts",
    "object": "an object",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
}


def read_arguments(tool: Tool, given: dict[str, Any]) -> dict[str, Any]:
    properties, arguments = tool.input_schema["properties"], {}
    for name, value in given.items():
        if name not in properties:
            if value in _BLANKS:
                continue
            hint = nearest(name, properties) or f"It takes: {', '.join(properties)}."
            raise UsageError("unknown_argument", f"{tool.name} has no argument `{name[:100]}`.", hint)
        kind = properties[name].get("type")
        if kind is None:
            # An empty list or object is a real answer.
            if value not in (None, ""):
                arguments[name] = _unpacked(value)
        elif not _is_blank(value):
            arguments[name] = _as_kind(name, kind, value)
    if missing := [name for name in tool.input_schema.get("required", ()) if name not in arguments]:
        raise UsageError("missing_argument", f"{tool.name} needs {', '.join(missing)}.")
    return arguments


def read_inputs(properties: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """For a saved workflow. The plan itself converts what has a default, and reports what is missing or unknown."""
    return {
        name: _unpacked(value) if "anyOf" in properties.get(name, ()) else value
        for name, value in given.items()
        if value not in (None, "") and (name in properties or value not in _BLANKS)
    }


def _is_blank(value: Any) -> bool:
    return value in _BLANKS or (isinstance(value, str) and value.strip() in ("", "null"))


def _unpacked(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        return loads_or(value, value, parse_constant=str)
    return value


def _as_kind(name: str, kind: str, value: Any) -> Any:
    if kind == "string" and isinstance(value, str | int) and not isinstance(value, bool):
        return str(value)
    if kind == "boolean" and str(value).lower() in ("true", "false"):
        return str(value).lower() == "true"
    value = _unpacked(value)
    if kind == "object" and isinstance(value, dict):
        return value
    items = value if isinstance(value, list) else [value]
    if kind == "array" and all(isinstance(item, str | int) for item in items):
        return [str(item) for item in items if item != ""]
    if kind in ("number", "integer") and isinstance(value, str | int | float):
        try:
            if math.isfinite(number := float(value)):
                return int(number) if kind == "integer" else number
        except (ValueError, OverflowError):
            pass
    raise UsageError("bad_argument", f"`{name}` must be {_WANTED[kind]}, and was {json.dumps(value)[:100]}.")
