"""Reads a tool's JSON Schema. Any server may have written it, so whatever makes no sense here allows anything."""

from collections.abc import Iterator
from typing import Any

from paws_aol.shapes import BOOLEAN, NOTHING, NUMBER, TEXT, UNKNOWN, Shape, either, list_of, record_of
from paws_aol.values import referenced
from paws_common.json_schema import with_nulls

Json = dict[str, Any]

DEEPEST_SCHEMA = 24
MOST_PARTS_VISITED = 200
SCALARS = {"string": TEXT, "number": NUMBER, "integer": NUMBER, "boolean": BOOLEAN, "null": NOTHING}
JSON_TYPES = {str: "string", int: "number", float: "number", bool: "boolean", type(None): "null", list: "array"}
COMBINERS = ("$ref", "anyOf", "oneOf", "allOf")
OPENERS = ("additionalProperties", "patternProperties", "unevaluatedProperties", "dependentSchemas", "if")


class Schema:
    """One whole schema. Its methods take a part of it, since a part's `$ref` points into the whole."""

    def __init__(self, root: Json) -> None:
        self.root: Json = with_nulls(root)
        self._shapes: dict[int, Shape] = {}
        self._alternatives: dict[int, list[Json]] = {}

    def alternatives(self, part: Any) -> list[Json]:
        """The part as plain schemas of which a value must meet one: `$ref`, `anyOf`, `oneOf` and `allOf` are gone."""
        if id(part) not in self._alternatives:
            self._alternatives[id(part)] = self._flatten(part, iter(range(MOST_PARTS_VISITED))) or [{}]
        return self._alternatives[id(part)]

    def shape(self, part: Any, depth: int = 0) -> Shape:
        if id(part) not in self._shapes:
            self._shapes[id(part)] = UNKNOWN  # Ends the recursion of a schema that refers to itself.
            if depth < DEEPEST_SCHEMA:
                self._shapes[id(part)] = either(
                    self._shape_of_type(plain, name, depth + 1)
                    for plain in self.alternatives(part)
                    for name in types_of(plain) or ["any"]
                )
        return self._shapes[id(part)]

    def allows_null(self, part: Any) -> bool:
        return part is not False and any(
            None in choices if (choices := choices_of(plain)) else "null" in (types_of(plain) or ["null"])
            for plain in self.alternatives(part)
        )

    def step_value(self) -> list[Any]:
        """Of an output schema: the parts that a step's value may meet, once a lone `result` is unwrapped."""
        parts: list[Any] = []
        for plain in self.alternatives(self.root):
            properties = properties_of(plain)
            if "result" in properties and set(required_of(plain)) <= {"result"}:
                parts.append(properties["result"])
            if set(properties) != {"result"} or is_open(plain):
                parts.append(plain if properties else True)
        return parts

    def _flatten(self, part: Any, visits: Iterator[int]) -> list[Json] | None:
        """None if any piece of it cannot be read, or there are more pieces than visits."""
        if not isinstance(part, dict) or next(visits, None) is None:
            return None
        if not any(key in part for key in COMBINERS):
            return [part]
        # A value must meet one choice from each group.
        groups = [part[key] for key in ("anyOf", "oneOf") if key in part]
        groups += [[referenced(part["$ref"], self.root)]] if "$ref" in part else []
        groups += [[each] for each in part["allOf"]] if isinstance(part.get("allOf"), list) else []
        plains = [{name: value for name, value in part.items() if name not in COMBINERS}]
        for group in groups:
            found = [self._flatten(choice, visits) for choice in group] if isinstance(group, list) else []
            if not all(found):
                return None
            plains = [_merge(outer, inner) for outer in plains for choice in found for inner in choice or ()]
            if len(plains) > MOST_PARTS_VISITED:
                return None
        return plains

    def _shape_of_type(self, plain: Json, name: str, depth: int) -> Shape:
        if name == "array":
            return list_of(UNKNOWN if "prefixItems" in plain else self.shape(plain.get("items"), depth))
        if name == "object":
            fields = {key: self.shape(part, depth) for key, part in properties_of(plain).items()}
            fields |= {key: UNKNOWN for key in required_of(plain) if key not in fields}
            return record_of(fields, closed=bool(fields) and not is_open(plain))
        return SCALARS.get(name, UNKNOWN)


def _merge(outer: Json, inner: Json) -> Json:
    merged = outer | inner
    if "properties" in outer:
        ours, theirs = properties_of(outer), properties_of(inner)
        both = {name: {"allOf": [theirs[name], part]} for name, part in ours.items() if theirs.get(name, part) != part}
        merged["properties"] = ours | theirs | both
    if "required" in outer:
        merged["required"] = list(dict.fromkeys(required_of(outer) + required_of(inner)))
    return merged


def properties_of(plain: Json) -> Json:
    properties = plain.get("properties")
    return properties if isinstance(properties, dict) else {}


def required_of(plain: Json) -> list[str]:
    required = plain.get("required")
    return [name for name in required if isinstance(name, str)] if isinstance(required, list) else []


def defaults_of(plain: Json) -> Json:
    """Of the required fields that have one. Some generators call every field with a default required."""
    parts = ((name, properties_of(plain).get(name)) for name in required_of(plain))
    return {name: part["default"] for name, part in parts if isinstance(part, dict) and "default" in part}


def needed_of(plain: Json) -> list[str]:
    """The fields that a plan must give."""
    defaults = defaults_of(plain)
    return [name for name in required_of(plain) if name not in defaults]


def choices_of(plain: Json) -> list[Any]:
    choices = [plain["const"]] if "const" in plain else plain.get("enum")
    return choices if isinstance(choices, list) else []


def types_of(plain: Json) -> list[str]:
    """JSON Schema's type names. Empty where any type is allowed."""
    named = plain.get("type")
    if named is None:
        if "properties" in plain:
            return ["object"]
        return list(dict.fromkeys(JSON_TYPES.get(type(choice), "object") for choice in choices_of(plain)))
    return [str(name) for name in (named if isinstance(named, list) else [named])]


def is_open(plain: Json) -> bool:
    """Whether an object may have other fields than those listed.

    JSON Schema allows them unless it says otherwise, but the schemas that servers generate list every field and say
    nothing. Taking that silence literally would let every misspelling through.
    """
    if not isinstance(plain.get("properties"), dict):
        return plain.get("additionalProperties") is not False or "patternProperties" in plain
    return any(plain.get(keyword, False) is not False for keyword in OPENERS)
