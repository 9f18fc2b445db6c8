"""Asks jsonschema about a value that is known in full."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import regex
from jsonschema import Draft202012Validator, ValidationError
from jsonschema.exceptions import best_match
from jsonschema.validators import extend, validator_for
from referencing import Registry

# How long one `pattern` may take on one text. Past that, the tool itself will judge it.
PATTERN_SECONDS = 0.05


class ValueValidator:
    def __init__(self, root: dict[str, Any]) -> None:
        dialect = validator_for(root, Draft202012Validator) if isinstance(root.get("$schema"), str) else None
        self._dialect = dialect or Draft202012Validator
        self._root = root
        self._with_timed_patterns: Any = extend(self._dialect, {"pattern": _pattern})  # type: ignore[no-untyped-call]
        self._usable = True

    def fault(self, value: Any, part: Any) -> ValidationError | None:
        """What is wrong with the value by this part of the schema. None too if the schema cannot say."""
        if not self._usable:
            return None
        try:
            # An empty registry fetches nothing, so a `$ref` to another document is simply unresolvable.
            validator = self._with_timed_patterns(self._root, registry=Registry()).evolve(schema=part)
            error: ValidationError | None = best_match(validator.iter_errors(value))
            if error and not self._dialect(self._dialect.META_SCHEMA).is_valid(error.schema):
                return None
        except TimeoutError:
            self._usable = False
            return None
        except Exception:  # A malformed schema makes jsonschema raise almost anything, and is not the plan's fault.
            return None
        return error


def _pattern(_validator: Any, pattern: str, value: Any, _schema: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and not regex.search(pattern, value, timeout=PATTERN_SECONDS):
        yield ValidationError(f"{value!r} does not match {pattern!r}")
