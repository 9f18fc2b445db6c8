"""Works out values. It is pure: whatever lies outside the plan comes from the environment."""

import operator
from collections.abc import Callable
from itertools import islice
from typing import Any, NoReturn, Protocol

from paws_aol import expressions as ex
from paws_aol.units import LARGEST_NUMBER
from paws_aol.unparse import abbreviate, show_value
from paws_aol.values import as_text, is_file, is_number, kind_of
from paws_schemas.errors import PawsError
from paws_schemas.facts import Fact, FileQuery, Query
from paws_schemas.nearest import nearest

# A loop that doubles a carried value would otherwise fill the memory within a few dozen rounds.
LONGEST_TEXT = 50_000_000
MOST_ITEMS = 2_000_000
DEEPEST_VALUE = 100

_MOST_FIELDS_LISTED = 30
_WRONG_TYPE_HINT = "Pick the field that holds it, or test the value first with IF."
_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {"+": operator.add, "-": operator.sub, "*": operator.mul}


class Environment(Protocol):
    def lookup(self, name: str) -> Any:
        """Raises KeyError for an unknown name."""

    def fact(self, query: Query) -> Fact:
        """May raise an exception of its own, which passes through the evaluation untouched."""


class EvaluationError(PawsError):
    """A value or a condition cannot be worked out."""


class Absent(EvaluationError):
    """A field or an item is not there. `exists` and CARRY take that for an answer."""


def evaluate(value: ex.Value, env: Environment, *, lenient: bool = False) -> Any:
    """With `lenient`, a missing field or item is `nothing`."""
    try:
        return _EVALUATORS[type(value)](value, env, lenient)
    except Absent:
        if lenient:
            return None
        raise


def constant(value: ex.Value) -> Any:
    """The value of something that refers to no name and no file."""
    return evaluate(value, _Nowhere())


def path_of(found: Any, source: ex.Value) -> str:
    """The path of a file record, or a text taken as a path."""
    if isinstance(found, str):
        return found
    if not is_file(found):
        raise wrong_type(source, found, "a file", "Give a path, or a record with `path`.")
    return str(found["path"])


def wrong_type(source: ex.Value, found: Any, wanted: str, hint: str = "") -> EvaluationError:
    return EvaluationError(
        "wrong_type", f"{_describe(source, found)}, where {wanted} is needed.", hint or _WRONG_TYPE_HINT
    )


def _describe(source: ex.Value, found: Any) -> str:
    shown = "" if found is None else f" ({abbreviate(found, 80)})"
    return f"`{show_value(source)}` is {kind_of(found)}{shown}"


class _Nowhere:
    def lookup(self, name: str) -> NoReturn:
        raise EvaluationError("not_constant", f"`{name}` has no value before the run starts.", "Write the value out.")

    def fact(self, query: Query) -> NoReturn:
        raise EvaluationError("not_constant", "No file can be measured before the run starts.", "Write the value out.")


def _literal(value: ex.Constant | ex.Number, env: Environment, lenient: bool) -> Any:
    return value.value


def _name(value: ex.Name, env: Environment, lenient: bool) -> Any:
    try:
        return env.lookup(value.name)
    except KeyError:
        hint = "Give it first, with SAVE AS, SET or an input."
        raise EvaluationError("unknown_name", f"`{value.name}` has no value here.", hint) from None


def _text(value: ex.Text, env: Environment, lenient: bool) -> str:
    pieces, length = [], 0
    for part in value.parts:
        pieces.append(part if isinstance(part, str) else as_text(evaluate(part, env, lenient=lenient)))
        length += len(pieces[-1])
        if length > LONGEST_TEXT:
            raise _too_large(f"This text would be longer than {LONGEST_TEXT:,} characters.")
    return "".join(pieces)


def _list(value: ex.ListOf, env: Environment, lenient: bool) -> list[Any]:
    items = [evaluate(item, env, lenient=lenient) for item in value.items]
    _check_size(items)
    return items


def _record(value: ex.RecordOf, env: Environment, lenient: bool) -> dict[str, Any]:
    record = {pair.name: evaluate(pair.value, env, lenient=lenient) for pair in value.fields}
    _check_size(list(record.values()))
    return record


def _check_size(level: list[Any]) -> None:
    items = len(level)
    for _ in range(DEEPEST_VALUE):
        holders = [item for item in level if isinstance(item, (list, dict))]
        if not holders:
            return
        items += sum(map(len, holders))
        if items > MOST_ITEMS:
            raise _too_large(f"This value would hold more than {MOST_ITEMS:,} items.")
        level = [item for holder in holders for item in (holder.values() if isinstance(holder, dict) else holder)]
    raise _too_large(f"This value would be nested more than {DEEPEST_VALUE} deep.")


def _too_large(message: str) -> EvaluationError:
    return EvaluationError("too_large", message, "Keep large data in files, and pass those.")


def _member(value: ex.Member, env: Environment, lenient: bool) -> Any:
    owner, key = evaluate(value.of, env, lenient=lenient), value.key
    if isinstance(key, int):
        if not isinstance(owner, list):
            raise Absent("wrong_type", f"{_describe(value.of, owner)}, and only a list has [{key}].", _WRONG_TYPE_HINT)
        if key >= len(owner):
            raise _missing_item(value, owner, "Positions between [ ] count from 0.")
        return owner[key]
    if not isinstance(owner, dict):
        hint = "Pick an item first, with `first of` or FOR EACH." if isinstance(owner, list) else _WRONG_TYPE_HINT
        raise Absent("missing_field", f"{_describe(value.of, owner)}, so it has no field `{key}`.", hint)
    if key not in owner:
        listed = ", ".join(islice(owner, _MOST_FIELDS_LISTED)) + (", …" if len(owner) > _MOST_FIELDS_LISTED else "")
        present = f"Its fields are: {listed}." if owner else "It has no fields."
        hint = nearest(key, islice(owner, _MOST_FIELDS_LISTED)) or "If it may be absent, test it first with `exists`."
        raise Absent("missing_field", f"`{show_value(value.of)}` has no field `{key}`. {present}", hint)
    return owner[key]


def _missing_item(value: ex.Member | ex.Pick, items: list[Any], hint: str) -> Absent:
    length = {0: "is empty", 1: "has 1 item"}.get(len(items), f"has {len(items)} items")
    message = f"There is no `{show_value(value)}`: the list {length}."
    return Absent("missing_item", message, hint if items else "Test it first with `is not empty`.")


def _pick(value: ex.Pick, env: Environment, lenient: bool) -> Any:
    items = evaluate(value.of, env, lenient=lenient)
    if items is None:
        raise Absent("wrong_type", f"{_describe(value.of, items)}, where a list is needed.", _WRONG_TYPE_HINT)
    if not isinstance(items, list):
        raise wrong_type(value.of, items, "a list")
    if isinstance(value.which, str):
        position = 1 if value.which == "first" else len(items)
    else:
        position = evaluate(value.which, env, lenient=lenient)
        if not is_number(position) or position % 1:
            raise wrong_type(value.which, position, "a whole number")
    if not 1 <= position <= len(items):
        raise _missing_item(value, items, "`item n of` counts from 1.")
    return items[int(position) - 1]


def _measure(value: ex.Measure, env: Environment, lenient: bool) -> Any:
    subject = evaluate(value.of, env, lenient=lenient)
    if value.kind == "count":
        if not isinstance(subject, list | str | dict):
            raise wrong_type(value.of, subject, "a list, a record or text")
        return len(subject)
    fact = env.fact(FileQuery(value.kind, path_of(subject, value.of)))
    if fact.error:
        message = f"`{show_value(value)}` cannot be measured: {fact.error.rstrip('.')}."
        raise EvaluationError("cannot_measure", message, "Check the step that made the file.")
    return fact.value


def _arithmetic(value: ex.Arithmetic, env: Environment, lenient: bool) -> Any:
    left, right = evaluate(value.left, env, lenient=lenient), evaluate(value.right, env, lenient=lenient)
    if value.operator == "+" and isinstance(left, list):
        if not isinstance(right, list):
            raise wrong_type(value.right, right, "a list", "To add one item, put it in brackets: `items + [item]`.")
        if len(left) + len(right) > MOST_ITEMS:
            raise _too_large(f"This list would hold more than {MOST_ITEMS:,} items.")
        return left + right
    for source, found in ((value.left, left), (value.right, right)):
        if not is_number(found):
            joins_text = value.operator == "+" and isinstance(found, str)
            raise wrong_type(source, found, "a number", 'To join texts, write "{a}{b}".' if joins_text else "")
    if value.operator == "/" and right == 0:
        message = f"`{show_value(value)}` divides by zero."
        raise EvaluationError("division_by_zero", message, "Test the divisor first with IF.")
    try:
        result = _OPERATIONS.get(value.operator, _divide)(left, right)
        if abs(result) <= LARGEST_NUMBER:
            return result
    except OverflowError:
        pass
    raise EvaluationError("too_large", f"`{show_value(value)}` is too large for a number.", "Keep it below 1e308.")


def _divide(left: float, right: float) -> float:
    return left // right if isinstance(left, int) and isinstance(right, int) and left % right == 0 else left / right


_EVALUATORS: dict[type, Callable[[Any, Environment, bool], Any]] = {
    ex.Constant: _literal,
    ex.Number: _literal,
    ex.Name: _name,
    ex.Text: _text,
    ex.ListOf: _list,
    ex.RecordOf: _record,
    ex.Member: _member,
    ex.Pick: _pick,
    ex.Measure: _measure,
    ex.Arithmetic: _arithmetic,
}
