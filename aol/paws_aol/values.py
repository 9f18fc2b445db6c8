"""The plain JSON values that a running plan holds, and how they meet text and tools' schemas."""

import json
from collections.abc import Mapping
from typing import Any, TypeGuard
from urllib.parse import unquote

# A loop that doubles a carried value would otherwise fill the memory within a few dozen rounds.
LONGEST_TEXT = 50_000_000
MOST_ITEMS = 2_000_000
DEEPEST_VALUE = 100

_DEEPEST_FIT = 64


def is_file(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("path"), str)


def path_of(value: Any) -> str | None:
    """The path of a file record, or a text taken as a path."""
    return value if isinstance(value, str) else value["path"] if is_file(value) else None


def is_number(value: Any) -> TypeGuard[int | float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def as_text(value: Any) -> str:
    """What `{value}` inserts into a text."""
    if isinstance(value, str):
        return value
    if type(value) is int:
        return str(value)
    if value is None:
        return "nothing"
    if is_file(value):
        return str(value["path"])
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return json.dumps(value, ensure_ascii=False)


def text_in(value: Any) -> str | None:
    """A text, or a number or a file as text. None for anything else."""
    return as_text(value) if isinstance(value, str) or is_number(value) or is_file(value) else None


def same(left: Any, right: Any) -> bool:
    """Equality as in JSON, where true is not 1."""
    if left != right:
        return False
    if isinstance(left, list):
        return all(map(same, left, right))
    if isinstance(left, dict):
        return all(same(item, right[name]) for name, item in left.items())
    return isinstance(left, bool) == isinstance(right, bool)


def kind_of(value: Any) -> str:
    """For messages: `a number`, `text` and so on."""
    if value is None:
        return "nothing"
    if isinstance(value, bool):
        return "true or false"
    if isinstance(value, str):
        return "text"
    if isinstance(value, dict):
        return "a record"
    return "a list" if isinstance(value, list) else "a number"


def fit_to_schema(arguments: Mapping[str, Any], input_schema: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments as a tool wants them: none that is nothing, paths for files, and integers for whole numbers."""
    given = {name: value for name, value in arguments.items() if value is not None}
    if not any(isinstance(value, dict | list | float) for value in given.values()):
        return given
    return _fit_fields(given, _options([input_schema], input_schema), input_schema, 0)


def _fit(value: Any, options: list[Mapping[str, Any]], root: Mapping[str, Any], depth: int) -> Any:
    if not options or depth > _DEEPEST_FIT:
        return value
    if isinstance(value, float):
        return int(value) if value.is_integer() and any(_takes(option, "integer") for option in options) else value
    if isinstance(value, list):
        return _fit_items(value, options, root, depth + 1)
    if not isinstance(value, dict):
        return value
    wants_text = is_file(value) and any(_takes(option, "string") for option in options)
    if wants_text and not any(_takes_record(option, value) for option in options):
        return value["path"]
    return _fit_fields(value, options, root, depth + 1)


def _fit_fields(
    record: dict[str, Any], options: list[Mapping[str, Any]], root: Mapping[str, Any], depth: int
) -> dict[str, Any]:
    fitted = dict(record)
    for name, value in record.items():
        if isinstance(value, dict | list | float):
            schemas = [
                _mapping(option.get("properties")).get(name, option.get("additionalProperties")) for option in options
            ]
            fitted[name] = _fit(value, _options(schemas, root), root, depth)
    return fitted


def _fit_items(items: list[Any], options: list[Mapping[str, Any]], root: Mapping[str, Any], depth: int) -> list[Any]:
    # Older drafts list the schemas of a tuple under `items`.
    tuples = [_list(option.get("prefixItems", option.get("items"))) for option in options]
    rest = _options([option.get("items") for option in options], root)
    if not any(tuples) and not any(map(_may_change, rest)):
        return items
    fitted = list(items)
    for index, item in enumerate(items):
        if isinstance(item, dict | list | float):
            own = [schemas[index] for schemas in tuples if index < len(schemas)]
            fitted[index] = _fit(item, _options(own, root) if own else rest, root, depth)
    return fitted


def _may_change(schema: Mapping[str, Any]) -> bool:
    """Most long lists go to a tool that takes any item, and need no look at each."""
    inside = (schema.get(word) for word in ("properties", "additionalProperties", "items", "prefixItems"))
    return _takes(schema, "integer") or _takes(schema, "string") or any(part and part is not True for part in inside)


def _options(schemas: list[Any], root: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """These schemas and all that they lead to by $ref, anyOf, oneOf and allOf, each once."""
    found: dict[int, Mapping[str, Any]] = {}
    while schemas:
        schema = schemas.pop()
        if isinstance(schema, Mapping) and id(schema) not in found:
            found[id(schema)] = schema
            schemas.append(referenced(schema.get("$ref"), root))
            for word in ("anyOf", "oneOf", "allOf"):
                schemas += _list(schema.get(word))
    return list(found.values())


def referenced(reference: Any, root: Mapping[str, Any]) -> Any:
    """What a `$ref` points to within the schema, or None."""
    if not isinstance(reference, str) or not (reference == "#" or reference.startswith("#/")):
        return None
    target: Any = root
    for step in unquote(reference).split("/")[1:]:
        within = {str(index): item for index, item in enumerate(_list(target))} or _mapping(target)
        target = within.get(step.replace("~1", "/").replace("~0", "~"))
    return target


def _takes(schema: Mapping[str, Any], wanted: str) -> bool:
    return schema.get("type") == wanted or wanted in _list(schema.get("type"))


def _takes_record(schema: Mapping[str, Any], record: dict[str, Any]) -> bool:
    return _takes(schema, "object") and all(str(name) in record for name in _list(schema.get("required")))


def _mapping(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
