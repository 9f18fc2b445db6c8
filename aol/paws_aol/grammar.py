"""Matches one scanned line against the textX metamodel in aol.tx."""

import re
import threading
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal

Section = Literal["top", "provider", "inputs", "logic", "insertion"]
Syntax = Any
"""An object of the metamodel. It gives a line's shape; the words are read from the plan, by position."""

_TAG_WIDTH = 12
_LONGEST_CACHED = 400
_GRAMMAR = Path(__file__).with_name("aol.tx").read_text(encoding="utf-8")
# While no rule spells out a digit, all digits match alike, so lines that differ only in them share a cached match.
_SPELLS_DIGITS = re.search("[0-9]", re.sub(r"(?m)^//.*", "", _GRAMMAR))
_DIGITS = {} if _SPELLS_DIGITS else str.maketrans("123456789", "0" * 9)
_FEW_BRACKETS = 7
# textX keeps a match's state in the metamodel.
_MATCHING = threading.Lock()


@dataclass(frozen=True, slots=True)
class Mismatch:
    """Where a line stops matching the grammar."""

    position: int
    wants_value: bool = False
    too_deep: bool = False


def match(section: Section, code: str) -> Syntax | Mismatch:
    shape = f"<{section}>".ljust(_TAG_WIDTH) + code.translate(_DIGITS)
    try:
        return _match_cached(shape) if len(shape) <= _LONGEST_CACHED else _match(shape)
    except RecursionError:
        return Mismatch(0, too_deep=True)


def kind(syntax: Syntax) -> str:
    """The name of the rule that matched."""
    return type(syntax).__name__


def span(syntax: Syntax) -> tuple[int, int]:
    """Where it starts and ends in the line's code."""
    return syntax._tx_position - _TAG_WIDTH, syntax._tx_position_end - _TAG_WIDTH


def _match(shape: str) -> Syntax | Mismatch:
    from textx import TextXSyntaxError

    try:
        with _MATCHING:
            return _metamodel(sum(map(shape.count, "([{")) > _FEW_BRACKETS).model_from_str(shape).clause
    except TextXSyntaxError as error:
        wants_value = any(rule.to_match == "(" for rule in error.expected_rules if hasattr(rule, "to_match"))
        return Mismatch(max(0, error.col - 1 - _TAG_WIDTH), wants_value)


_match_cached = lru_cache(maxsize=1024)(_match)


@cache
def _metamodel(memoization: bool) -> Any:
    """Remembering partial matches doubles the usual time, but nested brackets take exponential time without it."""
    from textx import metamodel_from_str

    return metamodel_from_str(
        _GRAMMAR, ignore_case=True, autokwd=True, auto_init_attributes=False, memoization=memoization
    )
