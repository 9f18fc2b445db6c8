"""What is sent to a model, and what comes back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from paws_schemas.errors import PawsError

LONGEST_WAIT_SECONDS = 300.0
_PREFIXES = {"gemini": "google"} | {name: name for name in ("anthropic", "openai", "google", "ollama")}


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    tokens: int
    """Read and written together."""


@dataclass(frozen=True, slots=True)
class Prompt:
    turns: Sequence[tuple[str, str]]
    pictures: Sequence[bytes]
    schema: dict[str, Any] | None
    grammar: str | None
    temperature: float | None


@dataclass(eq=False, repr=False, kw_only=True)
class ModelError(PawsError):
    """`needs_user`: no retry and no other prompt can help. `passing`: the same request may succeed later."""

    retry_after: float | None = None
    needs_user: bool = False
    passing: bool = False
    tokens: int = 0


def split_name(model: str) -> tuple[str, str]:
    """The provider and the model's own name. A name such as `llama3:8b` has no provider."""
    prefix, colon, name = model.partition(":")
    provider = _PREFIXES.get(prefix.lower()) if colon else None
    return (provider, name) if provider else ("", model)
