"""Collects the diagnostics of one file."""

from collections.abc import Collection, Hashable
from itertools import islice
from typing import Literal

from paws_aol.expressions import Node
from paws_schemas.diagnostics import Diagnostic
from paws_schemas.nearest import nearest

Severity = Literal["error", "warning"]

MOST_LISTED = 15
LONGEST_QUOTED = 80
# A search for near names compares with every candidate: too slow for thousands of faults among thousands of names.
MOST_COMPARISONS = 30_000


class Findings:
    def __init__(self) -> None:
        self.diagnostics: list[Diagnostic] = []
        self._causes: set[Hashable] = set()
        self._comparisons = 0

    def error(self, node: Node, code: str, message: str, hint: str, severity: Severity = "error") -> None:
        line, column = max(node.line, 1), max(node.column, 1)
        found = Diagnostic(severity=severity, code=code, line=line, column=column, message=message, hint=hint.strip())
        self.diagnostics.append(found)

    def warning(self, node: Node, code: str, message: str, hint: str) -> None:
        self.error(node, code, message, hint, "warning")

    def is_new(self, *cause: Hashable) -> bool:
        """True once for each cause, so that one mistake is not reported at every line that it touches."""
        new = cause not in self._causes
        self._causes.add(cause)
        return new

    def near(self, word: str, candidates: Collection[str]) -> str:
        self._comparisons += len(candidates)
        return nearest(word, candidates) if self._comparisons <= MOST_COMPARISONS else ""

    def offer(self, word: str, candidates: Collection[str], these: str) -> str:
        """The nearest names, then all of them: "Did you mean `a`? Its fields are `a`, `b`."."""
        if not candidates:
            return ""
        return f"{self.near(word, candidates)} {these} {listed(candidates)}.".strip()


def listed(names: Collection[str]) -> str:
    shown = ", ".join(f"`{clip(name)}`" for name in islice(names, MOST_LISTED))
    return shown if len(names) <= MOST_LISTED else f"{shown} and {len(names) - MOST_LISTED} more"


def clip(text: str, longest: int = LONGEST_QUOTED) -> str:
    """One line of at most this length."""
    line = " ".join(text.split())
    return line if len(line) <= longest else line[: longest - 1].rstrip() + "…"
