"""The checker's test of arguments, for the moment when all of them are known."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

from paws_aol.checker.arguments import Signature, explain_fault, place
from paws_aol.checker.findings import Findings
from paws_aol.checker.schemas import Json, choices_of, defaults_of, properties_of, required_of, types_of
from paws_aol.evaluate import EvaluationError
from paws_aol.shapes import UNKNOWN
from paws_aol.values import as_text, fit_to_schema, is_number, same
from paws_common import json_text
from paws_schemas.errors import UsageError

_TYPES: dict[type, tuple[str, ...]] = {
    str: ("string",),
    int: ("integer", "number"),
    float: ("number",),
    bool: ("boolean",),
    type(None): ("null",),
    list: ("array",),
    dict: ("object",),
}
_SAY_NOTHING = frozenset({"type", "title", "description", "default", "examples", "format", "deprecated"})
_ABOUT_SHAPE = _SAY_NOTHING | {"enum", "const", "items", "properties", "required", "additionalProperties"}


class ArgumentTest:
    """Of one tool. Most values are settled by their types alone, and jsonschema is asked only about the rest."""

    def __init__(self, name: str, input_schema: Json) -> None:
        self.input_schema = input_schema
        self._signature = Signature(name, input_schema, UNKNOWN)
        self._schema = self._signature.schema

    def passed(self, arguments: Mapping[str, Any], unknown: Collection[str] = ()) -> Json:
        """The arguments as they are sent. One that is None was written as `null`. Raises EvaluationError."""
        signature = self._signature
        sent = fit_to_schema(arguments, self.input_schema)
        if len(sent) < len(arguments):
            sent |= {name: None for name in arguments if name not in sent and signature.takes_null(name)}
        for name, default in signature.defaults.items():
            if default is not None or signature.takes_null(name):
                sent.setdefault(name, default)
        for name in signature.required:
            if name not in sent and not signature.takes_null(name):
                message = f"{place(signature, name)} is required, but its value is nothing."
                raise EvaluationError("missing_argument", message, "Test it first with `exists`, or use `default`.")
            sent.setdefault(name, None)
        for name, value in sent.items():
            if not signature.takes(name):
                message = f"`{signature.name}` has no argument `{name}`."
                raise EvaluationError("unknown_argument", message, Findings().offer(name, signature.parts, "It takes"))
            part = signature.parts.get(name, True)
            if name not in unknown and not self._plainly_fits(value, part):
                sent[name] = self._tested(name, value, part)
        return sent

    def _tested(self, name: str, value: Any, part: Any) -> Any:
        value = self._converted(value, part)
        if not self._plainly_fits(value, part) and (error := self._signature.validator.fault(value, part)):
            raise EvaluationError("invalid_value", *explain_fault(self._signature, name, error, Findings()))
        return value

    def _plainly_fits(self, value: Any, part: Any) -> bool:
        if part is True or part is False:
            return part
        return any(self._fits_plain(value, plain) for plain in self._schema.alternatives(part))

    def _fits_plain(self, value: Any, plain: Json) -> bool:
        if not _has_type(value, plain) or not plain.keys() <= _ABOUT_SHAPE:
            return False
        if choices := choices_of(plain):
            return any(same(value, choice) for choice in choices)
        if isinstance(value, list):
            part = plain.get("items", True)
            by_type = all(map(_is_only_a_type, self._schema.alternatives(part)))
            items = dict(zip(map(type, value), value, strict=True)).values() if by_type else value
            return isinstance(part, dict | bool) and all(self._plainly_fits(item, part) for item in items)
        if isinstance(value, dict):
            return all(name in value for name in required_of(plain)) and all(
                self._plainly_fits(each, _field_schema(plain, name)) for name, each in value.items()
            )
        return True

    def _converted(self, value: Any, part: Any) -> Any:
        plains = self._schema.alternatives(part)
        if not any(_has_type(value, plain) for plain in plains):
            others = (other for other in _readings(value) if any(_has_type(other, plain) for plain in plains))
            value = next(others, value)
        fitting = [plain for plain in plains if _has_type(value, plain)]
        if len(fitting) != 1:
            return value
        [plain] = fitting
        if isinstance(value, list) and "prefixItems" not in plain:
            return [self._converted(item, plain.get("items", True)) for item in value]
        if not isinstance(value, dict):
            return value
        fields = {name: (each, _field_schema(plain, name)) for name, each in value.items()}
        return {name: each for name, each in defaults_of(plain).items() if each is not None} | {
            name: self._converted(each, schema)
            for name, (each, schema) in fields.items()
            if each is not None or self._schema.allows_null(schema)
        }


def _has_type(value: Any, plain: Json) -> bool:
    types = types_of(plain)
    return not types or any(name in types for name in _TYPES.get(type(value), ()))


def _is_only_a_type(plain: Json) -> bool:
    return all(key in _SAY_NOTHING or (key, part) == ("additionalProperties", True) for key, part in plain.items())


def _field_schema(plain: Json, name: str) -> Any:
    return properties_of(plain).get(name, plain.get("additionalProperties", True))


def _readings(value: Any) -> list[Any]:
    """What the value may be turned into with nothing lost. "007" is no 7, since JSON does not write 7 so."""
    if is_number(value):
        return [*([int(value)] if value == int(value) else []), as_text(value)]
    with suppress(UsageError):
        if isinstance(value, str) and not isinstance(read := json_text.parse(value, "it"), str | None):
            if not isinstance(read, float):
                return [read]
            if Decimal(value) == Decimal(repr(read)):
                return [int(read) if read.is_integer() else read]
    return []
