"""Values and conditions, as the parser gives them. Nodes compare equal wherever they stand in the text."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, dataclass_transform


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


NULL = Constant(None, null=True)


class Number(Node):
    value: int | float
    """In seconds or bytes, where there is a unit."""
    written: str = field(default="", compare=False)


class Text(Node):
    parts: tuple[str | Value, ...]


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
    """`of.field`, `of["odd field"]` or `of[0]`."""

    of: Value
    key: str | int


class Apply(Node):
    """A function of `functions.py`, as in `count of rows` or `item n of rows`."""

    function: str
    arguments: tuple[Value, ...]


class Arithmetic(Node):
    operator: Literal["+", "-", "*", "/"]
    left: Value
    right: Value


Value = Constant | Number | Text | ListOf | RecordOf | Name | Member | Apply | Arithmetic


class Compare(Node):
    relation: Literal["is", "at least", "at most", "more than", "less than", "contains", "one of"]
    subject: Value
    other: Value
    negated: bool = False


class Between(Node):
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
