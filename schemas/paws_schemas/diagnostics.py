"""What the checker says about a plan."""

import os
from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel

from paws_schemas.errors import PawsError


class Diagnostic(BaseModel, frozen=True, defer_build=True):
    severity: Literal["error", "warning"]
    code: str
    line: int
    column: int
    message: str
    hint: str
    file: str | None = None
    """Set where the problem is in a sub-plan."""

    def render(self, file: str = "plan") -> str:
        if self.file:
            file = os.path.normpath(os.path.join(os.path.dirname(file), self.file))
        place = f"{file}:{self.line}:{self.column}"
        return f"{place}: {self.severity} [{self.code}] {self.message} {self.hint}".rstrip()


def has_errors(diagnostics: Iterable[Diagnostic]) -> bool:
    return any(diagnostic.severity == "error" for diagnostic in diagnostics)


class PlanError(PawsError):
    """The plan is invalid, and nothing was called."""

    def __init__(self, diagnostics: Iterable[Diagnostic], file: str = "plan") -> None:
        self.diagnostics = list(diagnostics)
        super().__init__("invalid_plan", "\n".join(diagnostic.render(file) for diagnostic in self.diagnostics))
