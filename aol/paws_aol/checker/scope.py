"""The names that a line of a plan can see, and why it cannot see the others."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from paws_aol.checker.findings import Findings
from paws_aol.expressions import Name
from paws_aol.plan import Binding, Body, Loop, WorkflowPlan, binding_of, walk
from paws_aol.shapes import NUMBER, TEXT, TIME, UNKNOWN, Shape

BUILT_IN = {"workspace": TEXT, "run_id": TEXT, "now": TIME, "today": TIME, "answer_address": TEXT}
BUILT_IN_TO_REMEDIES = {"feedback": TEXT, "attempt": NUMBER}
_WRITTEN_AS = {"tomorrow": "today + 1 day", "yesterday": "today - 1 day", "None": "nothing"}


@dataclass(frozen=True, slots=True)
class Given:
    binding: Binding
    shape: Shape
    replaceable: bool = False
    """The counter of a REPEAT that has ended: the next loop may be NUMBERED with the same name."""


@dataclass(frozen=True, slots=True)
class Hidden:
    """Why a name that was given is out of reach."""

    where: str
    way_out: str


class Scope:
    """The names that are visible at the line being checked, each with its shape."""

    def __init__(self, plan: WorkflowPlan, findings: Findings) -> None:
        self._findings = findings
        self._visible: dict[str, Given] = {}
        self._trail: list[tuple[str, Given | None]] = []
        self._hidden: dict[str, tuple[int, Hidden]] = {}
        self._built_in: Mapping[str, Shape] = BUILT_IN
        self._last_given_at = {each.name: each.line for each in plan.inputs} | {
            binding.name: binding.line for step in walk(plan.steps) for binding in bindings_of(step.body)
        }

    def give(self, binding: Binding, shape: Shape) -> None:
        earlier = self._visible.get(binding.name)
        if earlier and not earlier.replaceable:
            self._findings.error(
                binding,
                "duplicate_name",
                f"The name `{binding.name}` is already given on line {earlier.binding.line}.",
                "A name is given once: choose another. To change a value from round to round of a loop, use CARRY.",
            )
            shape = UNKNOWN
        self.put(Given(binding, shape))

    def put(self, given: Given) -> None:
        """Make a name visible without asking whether it is taken."""
        self._trail.append((given.binding.name, self._visible.get(given.binding.name)))
        self._visible[given.binding.name] = given

    @contextmanager
    def block(self, hidden: Hidden | None = None) -> Iterator[dict[str, Given]]:
        """Names given inside are withdrawn at the end, into the dictionary that this yields."""
        start = len(self._trail)
        withdrawn: dict[str, Given] = {}
        yield withdrawn
        while len(self._trail) > start:
            name, earlier = self._trail.pop()
            withdrawn.setdefault(name, self._visible[name])
            if earlier:
                self._visible[name] = earlier
            else:
                del self._visible[name]
        if hidden:
            self._hidden.update((name, (given.binding.line, hidden)) for name, given in withdrawn.items())

    @contextmanager
    def remedy(self) -> Iterator[None]:
        self._built_in = BUILT_IN | BUILT_IN_TO_REMEDIES
        yield
        self._built_in = BUILT_IN

    def is_visible(self, name: str) -> bool:
        return name in self._visible or name in self._built_in

    def near(self, name: str) -> str:
        return self._findings.near(name, self._visible) or self._findings.near(name, self._built_in)

    def look_up(self, use: Name) -> Shape:
        if use.name in self._visible:
            return self._visible[use.name].shape
        if use.name in self._built_in:
            return self._built_in[use.name]
        if self._findings.is_new("name", use.name):
            self._findings.error(use, *self._explain(use))
        return UNKNOWN

    def _explain(self, use: Name) -> tuple[str, str, str]:
        name = use.name
        if name in self._hidden:
            line, hidden = self._hidden[name]
            return "name_out_of_scope", f"`{name}` is given on line {line}, {hidden.where}.", hidden.way_out
        if name in self._last_given_at:
            return (
                "used_before_given",
                f"`{name}` is used before line {self._last_given_at[name]} gives it a value.",
                "Move this after the step that gives it. For a value from a loop's previous round, use CARRY.",
            )
        if name in BUILT_IN_TO_REMEDIES:
            return (
                "name_out_of_scope",
                f"`{name}` has a value only in a remedy.",
                f'Use it after `IF it fails THEN`, as in `retry with prompt: "… {{{name}}}"`.',
            )
        if name in _WRITTEN_AS:
            return "unknown_name", f"Nothing is named `{name}`.", f"Write `{_WRITTEN_AS[name]}`."
        return (
            "unknown_name",
            f"Nothing is named `{name}`.",
            self.near(name)
            or f'Give it under USER INPUTS or with SAVE AS. If it is meant as text, write "{name}" in quotes; '
            "inside quotes, write \\{ for a plain brace.",
        )


def bindings_of(body: Body) -> list[Binding]:
    """The names that a step gives itself, not those of the steps inside it."""
    named = [binding_of(body)]
    if isinstance(body, Loop):
        named += (body.item, body.numbered, *(each.name for each in body.carries), *(c.name for c in body.collects))
    return [binding for binding in named if binding]
