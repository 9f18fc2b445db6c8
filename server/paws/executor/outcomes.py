"""How one attempt of a call can come out."""

from dataclasses import asdict, dataclass
from typing import Any, cast

from paws_schemas.payloads import Failed, FailureKind, Outcome

TOOL_ERROR = "tool_error"


@dataclass(slots=True)
class Output:
    """Something to check. `payload` is what the log will hold of it."""

    payload: Outcome
    repeatable: bool = False


@dataclass(slots=True)
class Final:
    """The step's final outcome, by a person's word, a remedy or reuse. No remedy applies to it."""

    payload: Outcome
    answered: bool = False
    """A person gave the value, and has yet to see what the checks make of it."""


@dataclass(frozen=True, slots=True)
class Failure:
    kind: FailureKind
    code: str
    message: str
    repeatable: bool = False
    """Whether trying the same again is both harmless and worth it."""
    retry_after: float | None = None
    needs_user: bool = False
    line: int | None = None
    key_in_doubt: str | None = None
    """The idempotency key of a sending that may have taken effect. The same call again must carry the same key."""
    permanent: bool = False
    """The same call would fail in the same way."""

    @classmethod
    def load(cls, failed: Failed) -> "Failure":
        fields: dict[str, Any] = {name: value for name, value in failed.items() if name in cls.__match_args__}
        return cls(**fields)

    def dump(self, attempt: int) -> Failed:
        told = {name: value for name, value in asdict(self).items() if value is not None and value is not False}
        return cast(Failed, {"attempt": attempt, **told})
