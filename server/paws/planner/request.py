"""What a plan is wanted for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ResourceNote:
    source: str
    """The path or link, as the plan must write it."""
    description: str


@dataclass(frozen=True)
class Revision:
    """A run that needs another plan."""

    aol: str
    finished: list[str]
    """The addresses of the steps that have finished, or a line about each."""
    failure: str
    feedback: str = ""
    """What the user asked to have changed."""


@dataclass(frozen=True)
class PlanRequest:
    prompt: str
    resources: tuple[ResourceNote, ...] = ()
    revision: Revision | None = None
    draft: str | None = None
    """A given plan whose open steps are to be filled in."""
