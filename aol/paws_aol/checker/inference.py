"""Works out the shape of each value, and reports the names, fields and operations in it that cannot work."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Literal

from paws_aol.checker import shapes
from paws_aol.checker.findings import Findings, clip
from paws_aol.checker.scope import Scope
from paws_aol.checker.shapes import ANY_LIST, BOOLEAN, NOTHING, NUMBER, TEXT, UNKNOWN, Shape
from paws_aol.expressions import (
    Arithmetic,
    Between,
    Compare,
    Condition,
    Constant,
    IsTrue,
    Joined,
    ListOf,
    Measure,
    Member,
    Name,
    Number,
    Pair,
    Pick,
    Quality,
    RecordOf,
    Satisfies,
    Text,
    Value,
)
from paws_aol.unparse import show_value

OnMissing = Literal["error", "warning", "allowed"]
"""What a missing field is, which depends on where the value stands."""


class Inference:
    def __init__(self, scope: Scope, findings: Findings) -> None:
        self._scope = scope
        self._findings = findings
        self._known: dict[int, Shape] = {}
        # Once a plan has asked whether a field exists, it may well be guarding each use of it.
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
                self._findings.error(pair, f"duplicate_{what}", message, "Remove one of the two.")
            found[pair.name] = self.shape(pair.value, on_missing)
        return found

    def expect(self, value: Value, wanted: Shape, user: str, hint: str = "") -> Shape:
        """The value's shape, or UNKNOWN once it has been reported as not what `user` needs."""
        shape = self.shape(value)
        if shapes.fits(shape, wanted):
            return shape
        self._findings.error(value, "wrong_type", *explain_mismatch(value, shape, wanted, user, hint))
        return UNKNOWN

    def condition(self, condition: Condition) -> None:
        match condition:
            case Joined(parts=parts):
                for part in parts:
                    self.condition(part)
            case Quality(quality="exists", subject=subject):
                self.shape(subject, "allowed")
            case Compare(relation="at least" | "at most" | "more than" | "less than", subject=subject, other=other):
                self._ordered(subject, other)
            case Compare(relation="one of", subject=subject, other=other):
                self.shape(subject)
                self.expect(other, ANY_LIST, "`is one of`", "Put the choices in square brackets.")
            case Compare(subject=subject, other=other) | Satisfies(subject=subject, criterion=other):
                self.shape(subject)
                self.shape(other)
            case Between(subject=subject, low=low, high=high):
                self._ordered(subject, low, high)
            case IsTrue(subject=subject):
                hint = f"Say what must hold, as in `{shown(subject)} is not empty`."
                self.expect(subject, BOOLEAN + NOTHING, "A condition without `is`", hint)
            case _:
                self.shape(condition.subject)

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
            case Name():
                return self._scope.look_up(value)
            case Member():
                return self._member(value, inner(value.of), on_missing)
            case Constant():
                return NOTHING if value.value is None else BOOLEAN
            case Number():
                return NUMBER
            case Text():
                for part in value.parts:
                    if not isinstance(part, str):
                        inner(part)
                return TEXT
            case ListOf():
                return shapes.list_of(shapes.either(inner(item) for item in value.items))
            case RecordOf():
                return shapes.record_of(self.pairs(value.fields, "field", on_missing))
            case Pick():
                if not isinstance(value.which, str):
                    inner(value.which)
                    self.expect(value.which, NUMBER, "`item … of`")
                return self._item(value.of, inner(value.of), on_missing)
            case Measure():
                inner(value.of)
                return NUMBER
            case Arithmetic():
                return self._arithmetic(value, inner)

    def _member(self, value: Member, whole: Shape, on_missing: OnMissing) -> Shape:
        if isinstance(value.key, int):
            return self._item(value.of, whole, on_missing)
        found = shapes.field_of(whole, value.key)
        if found is not None:
            return found
        if on_missing == "allowed":
            self._asked_about.add(value)
        elif value not in self._asked_about and self._findings.is_new("field", value, whole):
            report = self._findings.error if on_missing == "error" else self._findings.warning
            report(value, "unknown_field", *self._explain_missing(value.of, value.key, whole))
        return UNKNOWN

    def _explain_missing(self, of: Value, key: str, whole: Shape) -> tuple[str, str]:
        name = shown(of)
        if shapes.may_be(whole, "record"):
            hint = self._findings.offer(key, shapes.field_names(whole), "Its fields are")
            return f"`{name}` has no field `{clip(key)}`.", hint or "It has no fields at all."
        message = f"`{name}` is {shapes.describe(whole)}, so it has no field `{clip(key)}`."
        if key in ("length", "count", "size") and shapes.may_be(whole, "list", "text"):
            return message, f"Write `count of {name}`."
        if key != "result" and shapes.may_be(whole, "list"):
            return message, f"Use `{name}` itself, take one item with `{name}[0]`, or go through it with FOR EACH."
        return message, f"Use `{name}` itself."

    def _item(self, of: Value, whole: Shape, on_missing: OnMissing) -> Shape:
        if on_missing == "error":
            whole = self.expect(of, ANY_LIST, "Taking an item")
        return shapes.items_of(whole)

    def _arithmetic(self, value: Arithmetic, inner: Callable[[Value], Shape]) -> Shape:
        left, right = inner(value.left), inner(value.right)
        if value.operator == "/" and value.right == Number(0):
            self._findings.error(value, "invalid_value", f"`{shown(value)}` divides by zero.", "Change the divisor.")
        joins = value.operator == "+" and shapes.may_be(left, "list") and shapes.may_be(right, "list")
        adds = shapes.may_be(left, "number") and shapes.may_be(right, "number")
        if joins:
            items = (form.items if form.kind == "list" else UNKNOWN for form in left + right)
            return shapes.list_of(shapes.either(items)) + (NUMBER if adds else ())
        if adds:
            return NUMBER
        self._findings.error(
            value,
            "wrong_type",
            f"`{value.operator}` cannot be used on {shapes.describe(left)} and {shapes.describe(right)}.",
            'Arithmetic is for numbers. Join text as "{a}{b}", and add an item to a list as `items + [item]`.',
        )
        return UNKNOWN


def explain_mismatch(value: Value, shape: Shape, wanted: Shape, user: str, hint: str) -> tuple[str, str]:
    if fields := shapes.fields_that_fit(shape, wanted):
        hint = f"Did you mean {' or '.join(f'`{shown(Member(value, name))}`' for name in fields[:3])}?"
    message = f"{user} needs {shapes.describe(wanted)}, but `{shown(value)}` is {shapes.describe(shape)}."
    return message, hint or f"Give it {shapes.describe(wanted)}."


def shown(value: Value) -> str:
    return clip(show_value(value))
