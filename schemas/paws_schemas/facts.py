"""What a plan needs to know from outside itself. The executor asks once, and logs the answer."""

from dataclasses import dataclass
from typing import Any, Literal

FileAspect = Literal["exists", "empty", "size", "duration", "width", "height", "format", "blank", "silent"]


@dataclass(frozen=True, slots=True)
class TimeQuery:
    """Answered with the time as ISO 8601 text, in UTC."""


@dataclass(frozen=True, slots=True)
class FileQuery:
    """Answered with a number for a measure, and otherwise with true or false."""

    aspect: FileAspect
    path: str
    format: str = ""
    """For the `format` aspect: the one wanted, such as `png`."""


@dataclass(frozen=True, slots=True)
class JudgeQuery:
    """Answered with true, false, or None where the judge is unsure or absent."""

    subject: Any
    criterion: str
    files: tuple[str, ...]
    """The files that the criterion names."""
    confidence: float


@dataclass(frozen=True, slots=True)
class AddressQuery:
    """Answered with a new address, at which an outside service can answer one question."""


Query = TimeQuery | AddressQuery | FileQuery | JudgeQuery


@dataclass(frozen=True, slots=True)
class Fact:
    value: Any = None
    detail: str = ""
    """What was measured, or the judge's reason."""
    error: str = ""
    """Why there is no answer: the file is missing, out of bounds, or does not decode."""
    tokens: int = 0
