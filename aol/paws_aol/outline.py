"""A plan as a flat list of steps, and which step of a revision is which step of the plan before it."""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Literal

from paws_aol.expressions import ListFrom, Name, Node
from paws_aol.plan import Approve, Branch, Call, Finish, Loop, Open, Parallel, Set, Step, WorkflowPlan, binding_of


@dataclass(frozen=True)
class Block:
    """Steps that run one after another. Two blocks are the same only if they are the same place in one plan."""

    owner: int
    index: int
    kind: Literal["arm", "loop", "parallel", "plan"]
    entered_when: Hashable = None
    """None if the steps always run. Otherwise what decides it, comparable between plans."""


@dataclass(frozen=True, eq=False)
class PlacedStep:
    """A step, with where it stands in the whole plan."""

    step: Step
    plan: WorkflowPlan
    position: int
    blocks: tuple[Block, ...]
    finishes_before: int

    @property
    def call(self) -> Call | None:
        return self.step.body if isinstance(self.step.body, Call) else None

    @property
    def target(self) -> Hashable:
        return self.call.target if self.call else None

    @property
    def name(self) -> str | None:
        binding = binding_of(self.step.body)
        return binding.name if binding else None

    @property
    def gates(self) -> Counter[Hashable]:
        """Everything that could keep the step from running."""
        entered = Counter(block.entered_when for block in self.blocks if block.entered_when is not None)
        return entered + Counter({"finish": self.finishes_before})

    def __str__(self) -> str:
        place = f"step {self.step.label}" if self.step.numbered else f"line {self.step.line}"
        return f"{place} of {self.plan.path}" if any(block.kind == "plan" for block in self.blocks) else place


Pairs = dict[PlacedStep, PlacedStep]
"""For each old step that lives on in a revision, the new step that it has become."""


def outline(plan: WorkflowPlan) -> list[PlacedStep]:
    """The steps in the order written. A sub-plan's follow the first RUN that names it."""
    entries: list[PlacedStep] = []
    finishes: Counter[str] = Counter()
    opened = {plan.path}

    def visit(member: WorkflowPlan, steps: tuple[Step, ...], blocks: tuple[Block, ...], inherited: int) -> None:
        for step in steps:
            entry = PlacedStep(step, member, len(entries), blocks, inherited + finishes[member.path])
            entries.append(entry)
            finishes[member.path] += isinstance(step.body, Finish)
            for block, inner in _blocks_in(entry):
                visit(member, inner, (*blocks, block), inherited)
            sub_plan = member.sub_plans.get(str(entry.call.target)) if entry.call else None
            if sub_plan and sub_plan.path not in opened:
                opened.add(sub_plan.path)
                visit(sub_plan, sub_plan.steps, (*blocks, Block(entry.position, 0, "plan")), entry.finishes_before)

    visit(plan, plan.steps, (), 0)
    return entries


def _blocks_in(entry: PlacedStep) -> Iterator[tuple[Block, tuple[Step, ...]]]:
    body = entry.step.body
    if isinstance(body, Loop):
        yield Block(entry.position, 0, "loop", "loop"), body.steps
    elif isinstance(body, Parallel):
        yield from ((Block(entry.position, index, "parallel"), (step,)) for index, step in enumerate(body.steps))
    elif isinstance(body, Branch):
        conditions = tuple(arm.condition for arm in body.arms)
        for index, arm in enumerate(body.arms):
            yield Block(entry.position, index, "arm", conditions[: index + 1]), arm.steps


def precedes(first: PlacedStep, second: PlacedStep) -> int:
    """2 if `first` has always run by the time `second` starts, 1 if it may have, 0 if it has not."""
    if first.position >= second.position:
        return 0
    shared = 0
    for mine, theirs in zip(first.blocks, second.blocks, strict=False):
        if mine != theirs:
            if mine.owner == theirs.owner:
                return 0
            break
        shared += 1
    return 2 if all(block.entered_when is None for block in first.blocks[shared:]) else 1


def _action(entry: PlacedStep) -> Hashable:
    body = entry.step.body
    if isinstance(body, Call):
        return body.target, frozenset(body.arguments)
    return body if isinstance(body, Approve) else body.value if isinstance(body, Set) else None


# Ways to recognise a step, the most reliable first. Step numbers come late, so that renumbering changes nothing.
LIKENESSES: tuple[Callable[[PlacedStep], tuple[Hashable, ...]], ...] = (
    lambda entry: (_action(entry), entry.name or "", entry.step.description),
    lambda entry: (_action(entry), entry.name or ""),
    lambda entry: (_action(entry),) if entry.call else (None,),
    lambda entry: (entry.name, entry.target),
    lambda entry: (entry.name,),
    lambda entry: (entry.step.description or None, entry.target),
    lambda entry: (entry.step.description or None,),
    lambda entry: (entry.step.label, entry.target),
    lambda entry: (entry.target,),
)


def pair_steps(old: list[PlacedStep], new: list[PlacedStep]) -> Pairs:
    pairs: Pairs = {}
    for likeness in LIKENESSES:
        taken = set(pairs.values())
        free: dict[Hashable, deque[PlacedStep]] = {}
        for entry in new:
            if entry not in taken and all(part is not None for part in likeness(entry)):
                free.setdefault((_kind(entry), likeness(entry)), deque()).append(entry)
        for entry in old:
            if entry not in pairs and (alike := free.get((_kind(entry), likeness(entry)))):
                pairs[entry] = alike.popleft()
    return pairs


def _kind(entry: PlacedStep) -> type:
    """An open step is a call that has not been chosen yet."""
    return Call if isinstance(entry.step.body, Open) else type(entry.step.body)


def _parts(node: object) -> Sequence[object]:
    if isinstance(node, Node):
        return [getattr(node, each.name) for each in fields(node)]
    return node if isinstance(node, tuple) else ()


def nodes_in(node: object) -> Iterator[Node]:
    """The node and all that it holds."""
    if isinstance(node, Node):
        yield node
    for part in _parts(node):
        yield from nodes_in(part)


def names_in(node: object) -> Iterator[str]:
    """The names that a value or a condition refers to, without those that it gives itself."""
    if isinstance(node, Name):
        yield node.name
    elif isinstance(node, ListFrom):
        yield from names_in(node.over)
        yield from (name for name in names_in((node.value, node.condition)) if name not in (node.item, node.numbered))
    else:
        for part in _parts(node):
            yield from names_in(part)
