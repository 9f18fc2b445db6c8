"""How one attempt of a call can come out."""

from dataclasses import dataclass
from typing import Literal

from paws_schemas.events import Payload


@dataclass(slots=True)
class Output:
    """Something to check. `payload` is what the log will hold of it."""

    payload: Payload
    repeatable: bool = False


@dataclass(slots=True)
class Settled:
    """The step's final outcome, by a person's word, a remedy or reuse. No remedy applies to it."""

    payload: Payload
    answered: bool = False
    """A person gave the value, and has yet to see what the checks make of it."""


@dataclass(frozen=True, slots=True)
class Failure:
    kind: Literal["call", "validation", "unsure"]
    code: str
    message: str
    repeatable: bool = False
    """Whether trying the same again is both harmless and worth it."""
    retry_after: float | None = None
    needs_user: bool = False
    line: int | None = None
    key_in_doubt: str | None = None
    """The idempotency key of a sending that may have taken effect. The same call again must carry the same key."""

    @classmethod
    def load(cls, payload: Payload) -> "Failure":
        return cls(**{name: payload[name] for name in cls.__match_args__ if name in payload})
