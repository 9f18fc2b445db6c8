"""Values and conditions, as the parser gives them. Nodes compare equal wherever they stand in the text."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, dataclass_transform

LANGUAGE_VERSION = 2
"""What a new run is started with. A run is always read by the version that it began under."""


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class _Frozen:
    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)


class Node(_Frozen):
    """A part of a plan. Each subclass is a frozen dataclass."""

    line: int = field(default=0, compare=False, kw_only=True)
    column: int = field(default=0, compare=False, kw_only=True)


class Constant(Node):
    """`true`, `false` or `nothing`."""

    value: bool | None
    null: bool = False
    """Written `null`. Its value is `nothing` too, but as an argument it is sent."""


CONSTANTS = {"true": True, "false": False, "nothing": None, "null": None}
NULL = Constant(None, null=True)


class Number(Node):
    value: int | float
    """In seconds or bytes, where there is a unit."""
    written: str = field(default="", compare=False)


class Versioned(Node):
    """Its meaning depends on the version of the language."""

    language: int = field(default=LANGUAGE_VERSION, compare=False, kw_only=True)


class PlainBraces(Node):
    """Braces in a text that hold no value, though they begin with a name. The checker may warn of them."""

    written: str


class Text(Node):
    parts: tuple[str | Value, ...]
    plain_braces: tuple[PlainBraces, ...] = field(default=(), compare=False)


class Insertion(Node):
    """`{price * quantity}` in a text. It is the value if all of its names are visible, and otherwise plain text."""

    value: Value
    names: tuple[str, ...]
    written: str = field(compare=False)
    otherwise: Text = field(compare=False)


class ListOf(Node):
    items: tuple[Value, ...]


class Pair(Node):
    """`name: value` in a record, a WITH or a RESULT."""

    name: str
    value: Value


class RecordOf(Node):
    fields: tuple[Pair, ...]


class Name(Node):
    name: str


class Member(Node):
    """`of.field`, `of["odd field"]`, `of[0]` or `of[value]`."""

    of: Value
    key: str | int | Value


class Apply(Node):
    """A function of `functions.py`, as in `count of rows` or `round(x, 2)`."""

    function: str
    arguments: tuple[Value, ...]


class Arithmetic(Versioned):
    operator: Literal["+", "-", "*", "/"]
    left: Value
    right: Value


class ListFrom(Node):
    """`[value FOR EACH item IN over, NUMBERED numbered IF condition]`."""

    value: Value
    item: str
    over: Value
    condition: Condition | None = None
    numbered: str | None = None


class Choice(Node):
    """`then IF condition OTHERWISE otherwise`."""

    then: Value
    condition: Condition
    otherwise: Value


Value = (
    Constant | Number | Text | Insertion | ListOf | ListFrom | RecordOf | Name | Member | Apply | Arithmetic | Choice
)
Order = Literal["at least", "at most", "more than", "less than"]
Search = Literal["contains", "starts with", "ends with", "matches"]


class Compare(Versioned):
    relation: Literal["is", "one of", Order, Search]
    subject: Value
    other: Value
    negated: bool = False


class Between(Versioned):
    subject: Value
    low: Value
    high: Value
    negated: bool = False


class Quality(Node):
    quality: Literal["exists", "empty", "blank", "silent", "number", "text", "list", "record"]
    subject: Value
    negated: bool = False


class HasFormat(Node):
    subject: Value
    format: str
    negated: bool = False


class Satisfies(Node):
    subject: Value
    criterion: Value
    confidence: float = 0.7


class IsTrue(Node):
    subject: Value


class Joined(Node):
    word: Literal["and", "or"]
    parts: tuple[Condition, ...]


Condition = Compare | Between | Quality | HasFormat | Satisfies | IsTrue | Joined
