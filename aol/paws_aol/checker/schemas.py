"""Reads a tool's JSON Schema. Any server may have written it, so whatever makes no sense here allows anything."""

from typing import Any

from paws_aol.shapes import BOOLEAN, NOTHING, NUMBER, TEXT, UNKNOWN, Shape, either, list_of, record_of
from paws_aol.values import referenced

Json = dict[str, Any]

DEEPEST_SCHEMA = 24
MOST_PARTS_VISITED = 200
SCALARS = {"string": TEXT, "number": NUMBER, "integer": NUMBER, "boolean": BOOLEAN, "null": NOTHING}
JSON_TYPES = {str: "string", int: "number", float: "number", bool: "boolean", type(None): "null", list: "array"}
OPENERS = ("additionalProperties", "patternProperties", "unevaluatedProperties", "dependentSchemas", "if", "allOf")


class Schema:
    """One whole schema. Its methods take a part of it, since a part's `$ref` points into the whole."""

    def __init__(self, root: Json) -> None:
        self.root = root
        self._shapes: dict[int, Shape] = {}
        self._alternatives: dict[int, list[Json]] = {}

    def alternatives(self, part: Any) -> list[Json]:
        """The part as plain schemas of which a value must meet one: `$ref`, `anyOf` and `oneOf` are resolved."""
        if id(part) not in self._alternatives:
            self._alternatives[id(part)] = self._flatten(part)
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

    def _flatten(self, part: Any) -> list[Json]:
        found: list[Json] = []
        waiting = [part]
        for visited, current in enumerate(waiting):
            if not isinstance(current, dict) or visited > MOST_PARTS_VISITED:
                return [{}]
            key = next((key for key in ("$ref", "anyOf", "oneOf", "allOf") if key in current), None)
            if key is None:
                found.append(current)
                continue
            choices = [referenced(current[key], self.root)] if key == "$ref" else current[key]
            if not isinstance(choices, list) or not choices:
                return [{}]
            rest = {name: value for name, value in current.items() if name != key}
            if key == "allOf":
                if len(choices) > 1:
                    found.append(current)
                    continue
                waiting.append(_merge(rest, choices[0]))
            else:
                waiting.extend(_merge(rest, choice) for choice in choices)
        return found

    def _shape_of_type(self, plain: Json, name: str, depth: int) -> Shape:
        if name == "array":
            return list_of(UNKNOWN if "prefixItems" in plain else self.shape(plain.get("items"), depth))
        if name == "object":
            fields = {key: self.shape(part, depth) for key, part in properties_of(plain).items()}
            fields |= {key: UNKNOWN for key in required_of(plain) if key not in fields}
            return record_of(fields, closed=bool(fields) and not is_open(plain))
        return SCALARS.get(name, UNKNOWN)


def _merge(outer: Json, inner: Any) -> Any:
    if not isinstance(inner, dict):
        return None
    merged = outer | inner
    if "properties" in outer:
        merged["properties"] = properties_of(inner) | properties_of(outer)
    if "required" in outer:
        merged["required"] = required_of(outer) + required_of(inner)
    return merged


def properties_of(plain: Json) -> Json:
    properties = plain.get("properties")
    return properties if isinstance(properties, dict) else {}


def required_of(plain: Json) -> list[str]:
    required = plain.get("required")
    return [name for name in required if isinstance(name, str)] if isinstance(required, list) else []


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
