"""Values and conditions, as the parser gives them. Nodes compare equal wherever they stand in the text."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True, slots=True)
class Node:
    line: int = field(default=0, compare=False, kw_only=True)
    column: int = field(default=0, compare=False, kw_only=True)


@dataclass(frozen=True, slots=True)
class Constant(Node):
    """`true`, `false` or `nothing`."""

    value: bool | None


@dataclass(frozen=True, slots=True)
class Number(Node):
    value: int | float
    """In seconds or bytes, where there is a unit."""
    written: str = field(default="", compare=False)


@dataclass(frozen=True, slots=True)
class Text(Node):
    parts: tuple[str | Value, ...]


@dataclass(frozen=True, slots=True)
class ListOf(Node):
    items: tuple[Value, ...]


@dataclass(frozen=True, slots=True)
class Pair(Node):
    """`name: value` in a record, a WITH or a RESULT."""

    name: str
    value: Value


@dataclass(frozen=True, slots=True)
class RecordOf(Node):
    fields: tuple[Pair, ...]


@dataclass(frozen=True, slots=True)
class Name(Node):
    name: str


@dataclass(frozen=True, slots=True)
class Member(Node):
    """`of.field`, `of["odd field"]` or `of[0]`."""

    of: Value
    key: str | int


@dataclass(frozen=True, slots=True)
class Pick(Node):
    """`first of`, `last of` or `item n of`."""

    which: Literal["first", "last"] | Value
    of: Value


@dataclass(frozen=True, slots=True)
class Measure(Node):
    kind: Literal["count", "size", "duration", "width", "height"]
    of: Value


@dataclass(frozen=True, slots=True)
class Arithmetic(Node):
    operator: Literal["+", "-", "*", "/"]
    left: Value
    right: Value


Value = Constant | Number | Text | ListOf | RecordOf | Name | Member | Pick | Measure | Arithmetic


@dataclass(frozen=True, slots=True)
class Compare(Node):
    relation: Literal["is", "at least", "at most", "more than", "less than", "contains", "one of"]
    subject: Value
    other: Value
    negated: bool = False


@dataclass(frozen=True, slots=True)
class Between(Node):
    subject: Value
    low: Value
    high: Value
    negated: bool = False


@dataclass(frozen=True, slots=True)
class Quality(Node):
    quality: Literal["exists", "empty", "blank", "silent", "number", "text", "list", "record"]
    subject: Value
    negated: bool = False


@dataclass(frozen=True, slots=True)
class HasFormat(Node):
    subject: Value
    format: str
    negated: bool = False


@dataclass(frozen=True, slots=True)
class Satisfies(Node):
    subject: Value
    criterion: Value
    confidence: float = 0.7


@dataclass(frozen=True, slots=True)
class IsTrue(Node):
    subject: Value


@dataclass(frozen=True, slots=True)
class Joined(Node):
    word: Literal["and", "or"]
    parts: tuple[Condition, ...]


Condition = Compare | Between | Quality | HasFormat | Satisfies | IsTrue | Joined
