"""A checked plan as the log holds it: all that is needed to run it again without its files."""

from dataclasses import dataclass, field, fields
from functools import lru_cache
from typing import TYPE_CHECKING

from paws_schemas.events import Payload

if TYPE_CHECKING:
    from paws_aol.plan import WorkflowPlan

Sources = dict[str, dict[str, str | list[str]]]
"""Where each resource comes from, by the path of the plan that declares it ("" for the top one) and its name."""


@dataclass(frozen=True, slots=True)
class StoredPlan:
    aol: str
    sub_plans: dict[str, str] = field(default_factory=dict)
    sources: Sources = field(default_factory=dict)
    inputs: Payload = field(default_factory=dict)
    """What the caller gave for the inputs that this plan declares."""
    by_planner: bool = False
    language: int | None = None
    """The version that its run was started with, which the run's first event holds. None is the newest."""

    @classmethod
    def load(cls, payload: Payload, language: int | None = None) -> "StoredPlan":
        return cls(**payload, language=language)

    def dump(self) -> Payload:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.name != "language"}

    def parse(self) -> "WorkflowPlan":
        return _parse(self.aol, tuple(self.sub_plans.items()), self.language)

    def all_sources(self) -> list[str]:
        named = (each for names in self.sources.values() for each in names.values())
        return [source for each in named for source in ([each] if isinstance(each, str) else each)]


@lru_cache(maxsize=32)
def _parse(aol: str, sub_plans: tuple[tuple[str, str], ...], language: int | None) -> "WorkflowPlan":
    from paws_aol.aol_parser import parse_plan
    from paws_aol.plan import LANGUAGE_VERSION

    return parse_plan(aol, dict(sub_plans).__getitem__, language=language or LANGUAGE_VERSION)
