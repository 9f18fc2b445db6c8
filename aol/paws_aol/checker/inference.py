"""Works out the shape of each value, and reports the names, fields and operations in it that cannot work."""

from collections.abc import Iterable
from typing import Literal, assert_never

from paws_aol import expressions as ex
from paws_aol import shapes
from paws_aol.checker.findings import Findings, clip
from paws_aol.checker.scope import Scope
from paws_aol.evaluate import known_value
from paws_aol.expressions import Condition, Pair, Value
from paws_aol.functions import FUNCTIONS
from paws_aol.shapes import ANY_LIST, BOOLEAN, NOTHING, NUMBER, TEXT, UNKNOWN, Shape
from paws_aol.unparse import show_value
from paws_aol.values import is_number

OnMissing = Literal["error", "warning", "allowed"]
"""What a missing field is, which depends on where the value stands."""


class Inference:
    """Knows the shape of each value that has been checked so far."""

    def __init__(self, scope: Scope, findings: Findings) -> None:
        self.scope = scope
        self.findings = findings
        self._known: dict[int, Shape] = {}
        # Fields tested with `exists`. Later uses are not reported, since that test may guard them.
        self._asked_about: set[Value] = set()

    def shape(self, value: Value, on_missing: OnMissing = "error") -> Shape:
        """Each node is judged once, by the names visible at that time."""
        if id(value) not in self._known:
            self._known[id(value)] = self._infer(value, on_missing)
        return self._known[id(value)]

    def pairs(self, pairs: Iterable[Pair], what: str, on_missing: OnMissing = "error") -> dict[str, Shape]:
        found: dict[str, Shape] = {}
        for pair in pairs:
            if pair.name in found:
                message = f"The {what} `{pair.name}` is given twice."
                self.findings.error(pair, f"duplicate_{what}", message, "Remove one of the two.")
            found[pair.name] = self.shape(pair.value, on_missing)
        return found

    def expect(self, value: Value, wanted: Shape, user: str, hint: str = "") -> Shape:
        """The value's shape, or UNKNOWN once it has been reported as not what `user` needs."""
        shape = self.shape(value)
        if shapes.fits(shape, wanted):
            return shape
        self.findings.error(value, "wrong_type", *explain_mismatch(value, shape, wanted, user, hint))
        return UNKNOWN

    def expect_amount(self, value: Value, clause: str, *, whole: bool = False, above_zero: bool = False) -> None:
        """A length of time, or with `whole` a number of rounds."""
        example = "Write a number, such as `3`." if whole else "Write a length of time, such as `30 seconds`."
        self.expect(value, NUMBER, clause, example)
        amount = known_value(value)
        if is_number(amount) and (amount < 0 or (above_zero and amount == 0) or (whole and amount % 1)):
            wanted = f"{'a whole number' if whole else 'a time'} {'above 0' if above_zero else 'of 0 or more'}"
            self.findings.error(value, "invalid_value", f"{clause} needs {wanted}, not `{shown(value)}`.", example)

    def conditions(self, conditions: Iterable[Condition]) -> None:
        for condition in conditions:
            self.condition(condition)

    def condition(self, condition: Condition) -> None:
        match condition:
            case ex.Joined(parts=parts):
                self.conditions(parts)
            case ex.Quality(quality="exists", subject=subject):
                self.shape(subject, "allowed")
            case ex.Compare(relation="at least" | "at most" | "more than" | "less than", subject=subject, other=other):
                self._ordered(subject, other)
            case ex.Compare(relation="one of", subject=subject, other=other):
                self.shape(subject)
                self.expect(other, ANY_LIST, "`is one of`", "Put the choices in square brackets.")
            case ex.Compare(subject=subject, other=other) | ex.Satisfies(subject=subject, criterion=other):
                self.shape(subject)
                self.shape(other)
            case ex.Between(subject=subject, low=low, high=high):
                self._ordered(subject, low, high)
            case ex.IsTrue(subject=subject):
                hint = f"Say what must hold, as in `{shown(subject)} is not empty`."
                self.expect(subject, BOOLEAN + NOTHING, "A condition without `is`", hint)
            case ex.Quality() | ex.HasFormat():
                self.shape(condition.subject)
            case _:
                assert_never(condition)

    def _ordered(self, *values: Value) -> None:
        for value in values:
            if not shapes.may_be(self.shape(value), "number", "text"):
                self.expect(
                    value, NUMBER, "This comparison", f"For how many it holds, write `count of {shown(value)}`."
                )

    def _infer(self, value: Value, on_missing: OnMissing) -> Shape:
        def inner(part: Value) -> Shape:
            return self.shape(part, on_missing)

        match value:
            case ex.Name():
                return self.scope.look_up(value)
            case ex.Member():
                return self._member(value, inner(value.of), on_missing)
            case ex.Constant():
                return NOTHING if value.value is None else BOOLEAN
            case ex.Number():
                return NUMBER
            case ex.Text():
                for part in value.parts:
                    if not isinstance(part, str):
                        inner(part)
                return TEXT
            case ex.ListOf():
                return shapes.list_of(shapes.either(inner(item) for item in value.items))
            case ex.RecordOf():
                return shapes.record_of(self.pairs(value.fields, "field", on_missing))
            case ex.Apply():
                return self._apply(value, on_missing)
            case ex.Arithmetic():
                return self._arithmetic(value, inner(value.left), inner(value.right))
            case _:
                assert_never(value)

    def _apply(self, value: ex.Apply, on_missing: OnMissing) -> Shape:
        function, given = FUNCTIONS[value.function], [self.shape(each, on_missing) for each in value.arguments]
        if on_missing == "error" or not function.picks:
            wanted = zip(value.arguments, function.parameters, strict=True)
            given = [self.expect(each, parameter.shape, f"`{value.function}`") for each, parameter in wanted]
        return function.gives(*given) if callable(function.gives) else function.gives

    def _member(self, value: ex.Member, whole: Shape, on_missing: OnMissing) -> Shape:
        if isinstance(value.key, int):
            listed = self.expect(value.of, ANY_LIST, "Taking an item") if on_missing == "error" else whole
            return shapes.items_of(listed)
        found = shapes.field_of(whole, value.key)
        if found is not None:
            return found
        if on_missing == "allowed":
            self._asked_about.add(value)
        elif value not in self._asked_about and self.findings.is_new("field", value, whole):
            report = self.findings.error if on_missing == "error" else self.findings.warning
            report(value, "unknown_field", *self._explain_missing(value.of, value.key, whole))
        return UNKNOWN

    def _explain_missing(self, of: Value, key: str, whole: Shape) -> tuple[str, str]:
        name = shown(of)
        if shapes.may_be(whole, "record"):
            hint = self.findings.offer(key, shapes.field_names(whole), "Its fields are")
            return f"`{name}` has no field `{clip(key)}`.", hint or "It has no fields at all."
        message = f"`{name}` is {shapes.describe(whole)}, so it has no field `{clip(key)}`."
        if key in ("length", "count", "size") and shapes.may_be(whole, "list", "text"):
            return message, f"Write `count of {name}`."
        if key != "result" and shapes.may_be(whole, "list"):
            return message, f"Use `{name}` itself, take one item with `{name}[0]`, or go through it with FOR EACH."
        return message, f"Use `{name}` itself."

    def _arithmetic(self, value: ex.Arithmetic, left: Shape, right: Shape) -> Shape:
        if value.operator == "/" and value.right == ex.Number(0):
            self.findings.error(value, "invalid_value", f"`{shown(value)}` divides by zero.", "Change the divisor.")
        joins = value.operator == "+" and shapes.may_be(left, "list") and shapes.may_be(right, "list")
        adds = shapes.may_be(left, "number") and shapes.may_be(right, "number")
        if joins:
            items = (form.items if form.kind == "list" else UNKNOWN for form in left + right)
            return shapes.list_of(shapes.either(items)) + (NUMBER if adds else ())
        if adds:
            return NUMBER
        self.findings.error(
            value,
            "wrong_type",
            f"`{value.operator}` cannot be used on {shapes.describe(left)} and {shapes.describe(right)}.",
            'Arithmetic is for numbers. Join text as "{a}{b}", and add an item to a list as `items + [item]`.',
        )
        return UNKNOWN


def explain_mismatch(value: Value, shape: Shape, wanted: Shape, user: str, hint: str) -> tuple[str, str]:
    if fields := shapes.fields_that_fit(shape, wanted):
        hint = f"Did you mean {' or '.join(f'`{shown(ex.Member(value, name))}`' for name in fields[:3])}?"
    message = f"{user} needs {shapes.describe(wanted)}, but `{shown(value)}` is {shapes.describe(shape)}."
    return message, hint or f"Give it {shapes.describe(wanted)}."


def shown(value: Value) -> str:
    return clip(show_value(value))
