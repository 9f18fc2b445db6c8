"""Asks jsonschema about a value that is known in full."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import regex
from jsonschema import Draft202012Validator, ValidationError
from jsonschema.exceptions import best_match
from jsonschema.validators import extend, validator_for
from referencing import Registry

from paws_aol.checker.schemas import needed_of
from paws_common.json_schema import multiple_of

# How long one `pattern` may take on one text. Past that, the tool itself will judge it.
PATTERN_SECONDS = 0.05


class ValueValidator:
    def __init__(self, root: dict[str, Any]) -> None:
        self._root = root
        self._whole: Any = None
        self._timed_out = False

    def fault(self, value: Any, part: Any) -> ValidationError | None:
        """What is wrong with the value by this part of the schema. None too if the schema cannot say."""
        if self._timed_out:
            return None
        try:
            dialect = validator_for(self._root, Draft202012Validator)
            if self._whole is None:
                timed = extend(dialect, _KEYWORDS)  # type: ignore[no-untyped-call]
                # An empty registry fetches nothing, so a `$ref` to another document is simply unresolvable.
                self._whole = timed(self._root, registry=Registry())
            error: ValidationError | None = best_match(self._whole.evolve(schema=part).iter_errors(value))
            return error if error and _is_well_formed(dialect, json.dumps(error.schema)) else None
        except TimeoutError:
            self._timed_out = True
            return None
        except Exception:  # A malformed schema makes jsonschema raise almost anything, and is not the plan's fault.
            return None


@lru_cache(maxsize=256)
def _is_well_formed(dialect: Any, schema: str) -> bool:
    return bool(dialect(dialect.META_SCHEMA).is_valid(json.loads(schema)))


def _pattern(_validator: Any, pattern: str, value: Any, _schema: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and not regex.search(pattern, value, timeout=PATTERN_SECONDS):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _required(_validator: Any, _names: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
    for name in needed_of(schema) if isinstance(value, dict) else ():
        if name not in value:
            yield ValidationError(f"{name!r} is a required property")


_KEYWORDS = {"pattern": _pattern, "multipleOf": multiple_of, "required": _required}
