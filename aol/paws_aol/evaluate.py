"""Works out values. It is pure: whatever lies outside the plan comes from the environment."""

import operator
from collections.abc import Callable
from itertools import islice
from typing import Any, NoReturn, Protocol, assert_never

from paws_aol import expressions as ex
from paws_aol.functions import FUNCTIONS
from paws_aol.units import LARGEST_NUMBER
from paws_aol.unparse import abbreviate, show_value
from paws_aol.values import as_text, is_number, kind_of
from paws_schemas.errors import PawsError
from paws_schemas.facts import Fact, FileQuery, Query
from paws_schemas.nearest import nearest

# A loop that doubles a carried value would otherwise fill the memory within a few dozen rounds.
LONGEST_TEXT = 50_000_000
MOST_ITEMS = 2_000_000
DEEPEST_VALUE = 100
NOT_KNOWN = object()

_MOST_FIELDS_LISTED = 30
_WRONG_TYPE_HINT = "Pick the field that holds it, or test the value first with IF."
_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {"+": operator.add, "-": operator.sub, "*": operator.mul}


class Environment(Protocol):
    """What a value can see: the names in scope, and facts about files."""

    def lookup(self, name: str) -> Any:
        """Raises KeyError for an unknown name."""

    def fact(self, query: Query) -> Fact:
        """May raise an exception of its own, which passes through the evaluation untouched."""


class EvaluationError(PawsError):
    """A value or a condition cannot be worked out."""


class Absent(EvaluationError):
    """A field or an item is not there. Under `exists` and in a CARRY, that is no error."""


def evaluate(value: ex.Value, env: Environment, *, lenient: bool = False) -> Any:
    """With `lenient`, a missing field or item is `nothing`."""
    try:
        match value:
            case ex.Name():
                return _name(value, env)
            case ex.Constant() | ex.Number():
                return value.value
            case ex.Text():
                return _text(value, env, lenient)
            case ex.Member():
                return _member(value, evaluate(value.of, env, lenient=lenient))
            case ex.ListOf():
                return _bounded([evaluate(item, env, lenient=lenient) for item in value.items])
            case ex.RecordOf():
                return _bounded({pair.name: evaluate(pair.value, env, lenient=lenient) for pair in value.fields})
            case ex.Apply():
                return _apply(value, [evaluate(argument, env, lenient=lenient) for argument in value.arguments], env)
            case ex.Arithmetic():
                return _arithmetic(value, *(evaluate(side, env, lenient=lenient) for side in (value.left, value.right)))
            case _:
                assert_never(value)
    except Absent:
        if lenient:
            return None
        raise


def constant(value: ex.Value, lookup: Callable[[str], Any] | None = None) -> Any:
    """The value of something that refers to no file, and to no name but those that `lookup` knows."""
    return evaluate(value, _BeforeTheRun(lookup or _no_names))


def known_value(value: ex.Value) -> Any:
    """As `constant`, but NOT_KNOWN where only the run can tell."""
    try:
        return constant(value)
    except EvaluationError:
        return NOT_KNOWN


def wrong_type(source: ex.Value, found: Any, wanted: str, hint: str = "") -> EvaluationError:
    return EvaluationError(
        "wrong_type", f"{_describe(source, found)}, where {wanted} is needed.", hint or _WRONG_TYPE_HINT
    )


def _describe(source: ex.Value, found: Any) -> str:
    shown = "" if found is None else f" ({abbreviate(found, 80)})"
    return f"`{show_value(source)}` is {kind_of(found)}{shown}"


def _no_names(name: str) -> NoReturn:
    raise EvaluationError("not_constant", f"`{name}` has no value before the run starts.", "Write the value out.")


class _BeforeTheRun:
    def __init__(self, lookup: Callable[[str], Any]) -> None:
        self.lookup: Any = lookup

    def fact(self, query: Query) -> NoReturn:
        raise EvaluationError("not_constant", "No file can be measured before the run starts.", "Write the value out.")


def _name(value: ex.Name, env: Environment) -> Any:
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


def _bounded(made: Any) -> Any:
    level, items = [made], 0
    for _ in range(DEEPEST_VALUE + 1):
        holders = [item for item in level if isinstance(item, (list, dict))]
        if not holders:
            return made
        items += sum(map(len, holders))
        if items > MOST_ITEMS:
            raise _too_large(f"This value would hold more than {MOST_ITEMS:,} items.")
        level = [item for holder in holders for item in (holder.values() if isinstance(holder, dict) else holder)]
    raise _too_large(f"This value would be nested more than {DEEPEST_VALUE} deep.")


def _too_large(message: str) -> EvaluationError:
    return EvaluationError("too_large", message, "Keep large data in files, and pass those.")


def _member(value: ex.Member, owner: Any) -> Any:
    key = value.key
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


def _missing_item(value: ex.Value, items: list[Any], hint: str) -> Absent:
    length = {0: "is empty", 1: "has 1 item"}.get(len(items), f"has {len(items)} items")
    message = f"There is no `{show_value(value)}`: the list {length}."
    return Absent("missing_item", message, hint if items else "Test it first with `is not empty`.")


def _apply(value: ex.Apply, found: list[Any], env: Environment) -> Any:
    function, arguments = FUNCTIONS[value.function], []
    for source, argument, parameter in zip(value.arguments, found, function.parameters, strict=True):
        arguments.append(parameter.read(argument))
        if arguments[-1] is None:
            error = wrong_type(source, argument, parameter.wanted)
            raise Absent(error.code, error.message, error.hint) if function.picks and found[-1] is None else error
    try:
        result = function.meaning(*arguments)
    except IndexError:
        raise _missing_item(value, found[-1], "`item n of` counts from 1.") from None
    if not isinstance(result, FileQuery):
        return result
    fact = env.fact(result)
    if fact.error:
        message = f"`{show_value(value)}` cannot be measured: {fact.error.rstrip('.')}."
        raise EvaluationError("cannot_measure", message, "Check the step that made the file.")
    return fact.value


def _arithmetic(value: ex.Arithmetic, left: Any, right: Any) -> Any:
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
