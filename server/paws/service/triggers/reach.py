"""What a plan may do. A person's yes to a trigger covers this much, however the plan's text changes later."""

import json
from collections import Counter
from dataclasses import asdict, dataclass

from paws.runtime.sources import listed
from paws_aol.checker.check import tools_named
from paws_aol.inputs import resource_default
from paws_aol.plan import Approve, Call, WorkflowPlan, family, walk


@dataclass(frozen=True)
class Reach:
    powers: list[str]
    """As phrases, with one for each place in the text that calls a tool."""
    approvals: int
    limits: dict[str, float]

    @classmethod
    def of(cls, top: WorkflowPlan) -> "Reach":
        plans = family(top)
        bodies = [step.body for plan in plans for step in walk(plan.steps)]
        asking = [
            each for each in bodies if isinstance(each, Approve) or (isinstance(each, Call) and each.needs_approval)
        ]
        powers = [f"change things through {each.extension}" for each in top.grants if each.access == "execute"]
        powers += [f"use {each.extension}" for each in top.grants]
        powers += [f"read the resource {each.name}" for each in top.inputs if each.resource]
        for plan in plans:
            powers += [f"call {tool}" for tool in tools_named(plan)]
            defaults = (resource_default(each) or [] for each in plan.inputs if each.resource)
            powers += [f"read {source}" for default in defaults for source in listed(default)]
        return cls(powers, len(asking), {each.unit: each.amount for each in top.limits})

    @classmethod
    def load(cls, text: str) -> "Reach":
        return cls(**json.loads(text))

    def dump(self) -> str:
        return json.dumps(asdict(self))

    def beyond(self, agreed: "Reach") -> list[str]:
        """Each way in which this is wider, as a phrase that follows "it may now"."""
        new = Counter(self.powers) - Counter(agreed.powers)
        found = [f"{power} in more places" if power in agreed.powers else power for power in new]
        if self.approvals < agreed.approvals:
            found.append("go on with fewer approvals")
        raised = [unit for unit, amount in agreed.limits.items() if self.limits.get(unit, float("inf")) > amount]
        return [*found, *(f"pass its earlier LIMIT of {unit}" for unit in raised)]
