"""A plan, as the parser gives it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from paws_aol.expressions import LANGUAGE_VERSION as LANGUAGE_VERSION
from paws_aol.expressions import Condition, Node, Pair, Value
from paws_aol.kinds import Kind
from paws_schemas.catalog import Access

Failure = Literal["validation", "call", "any", "timeout"]
"""`timeout` is for a question that nobody answers."""
LoopKind = Literal["for each", "times", "up to times", "up to duration"]


class ToolName(Node):
    extension: str
    tool: str

    def __str__(self) -> str:
        return f"{self.extension}.{self.tool}"


class Binding(Node):
    """A name where it is given."""

    name: str


class Increment(Node):
    """`seed+1`: adds to the last attempt's argument."""

    name: str
    amount: int | float


class Retry(Node):
    times: int = 3
    after: Value | None = None
    changes: tuple[Pair | Increment, ...] = ()


class UseOther(Node):
    tool: ToolName
    arguments: tuple[Pair, ...] | None = None
    """None keeps the arguments. Otherwise these are all of them."""


class Replan(Node):
    pass


class Skip(Node):
    value: Value | None = None


class AskUser(Node):
    pass


class Stop(Node):
    """Both a remedy and a step's body."""

    reason: Value | None = None


Action = Retry | UseOther | Replan | Skip | Stop | AskUser


class Remedy(Node):
    on: Failure
    action: Action


class Undo(Node):
    tool: ToolName
    arguments: tuple[Pair, ...] = ()


class PlanPath(Node):
    """The file that a RUN names, as written."""

    path: str

    def __str__(self) -> str:
        return self.path


class ReadAs(Node):
    kind: Kind | Literal["reply"]
    empty_if: tuple[Value, ...] = ()
    """Words that mark a reply as an empty list."""


class Call(Node):
    """USE or RUN, with its clauses."""

    target: ToolName | PlanPath
    arguments: tuple[Pair, ...] = ()
    save_as: Binding | None = None
    checks: tuple[Condition, ...] = ()
    timeout: Value | None = None
    needs_approval: bool = False
    undo: Undo | None = None
    safe_to_repeat: bool = False
    remedies: tuple[Remedy, ...] = ()
    read_as: ReadAs | None = None


class Carry(Node):
    name: Binding
    first: Value
    next: Value


class Collect(Node):
    value: Value
    name: Binding
    condition: Condition | None = None


class Loop(Node):
    kind: LoopKind
    over: Value
    """The list, the number of rounds, or the seconds."""
    steps: tuple[Step, ...]
    item: Binding | None = None
    numbered: Binding | None = None
    at_a_time: Value | None = None
    carries: tuple[Carry, ...] = ()
    collects: tuple[Collect, ...] = ()
    until: Condition | None = None


class Parallel(Node):
    steps: tuple[Step, ...]


class Arm(Node):
    condition: Condition | None
    """None for OTHERWISE."""
    steps: tuple[Step, ...]


class Branch(Node):
    arms: tuple[Arm, ...]


class Set(Node):
    name: Binding
    value: Value
    checks: tuple[Condition, ...] = ()


class Approve(Node):
    question: Value
    show: tuple[Value, ...] = ()
    timeout: Value | None = None
    remedies: tuple[Remedy, ...] = ()
    """For when the TIMEOUT passes."""


class Ask(Node):
    question: Value
    show: tuple[Value, ...] = ()
    save_as: Binding | None = None
    read_as: ReadAs | None = None
    answered_at: Value | None = None
    timeout: Value | None = None
    remedies: tuple[Remedy, ...] = ()
    """For when the TIMEOUT passes."""


class Wait(Node):
    duration: Value
    until: bool = False
    """With WAIT UNTIL, `duration` is a time and not a number of seconds."""


class Finish(Node):
    pass


class Open(Node):
    """A step that says what it wants and not how."""

    save_as: Binding | None = None
    checks: tuple[Condition, ...] = ()


Body = Call | Loop | Parallel | Branch | Set | Approve | Ask | Wait | Stop | Finish | Open


class Step(Node):
    label: str
    """Its number. Without a Step line: the last number written (or 0), `+` and a count, as in `3.1+2`."""
    description: str
    body: Body

    @property
    def numbered(self) -> bool:
        return "+" not in self.label


class Grant(Node):
    extension: str
    access: Access
    credentials: tuple[str, ...] = ()
    stateful: bool = False


class Limit(Node):
    unit: Literal["calls", "seconds", "tokens"]
    amount: int | float
    written: str = field(default="", compare=False)


class Input(Node):
    name: str
    default: Value | None
    """None for `required`."""
    resource: bool = False
    kind: Kind | None = None
    """As in `required number`."""


@dataclass(frozen=True)
class WorkflowPlan:
    """One plan file, parsed, with the sub-plans that it runs."""

    title: str | None
    grants: tuple[Grant, ...]
    limits: tuple[Limit, ...]
    inputs: tuple[Input, ...]
    remedies: tuple[Remedy, ...]
    steps: tuple[Step, ...]
    results: tuple[Pair, ...]
    text: str = field(default="", compare=False)
    """What the lines and columns refer to."""
    path: str = field(default="", compare=False)
    """For a sub-plan: its file, relative to the top plan's folder, with forward slashes."""
    sub_plans: Mapping[str, WorkflowPlan] = field(default_factory=dict, compare=False)
    """By the path that each RUN gives, as written."""
    language: int = field(default=LANGUAGE_VERSION, compare=False)


def blocks_of(body: Body) -> tuple[tuple[Step, ...], ...]:
    if isinstance(body, Branch):
        return tuple(arm.steps for arm in body.arms)
    return (body.steps,) if isinstance(body, Loop | Parallel) else ()


def binding_of(body: Body) -> Binding | None:
    """The name that a step gives to its own value."""
    return body.name if isinstance(body, Set) else body.save_as if isinstance(body, Call | Ask | Open) else None


def walk(steps: tuple[Step, ...]) -> Iterator[Step]:
    """Every step in the order written, nested ones too."""
    for step in steps:
        yield step
        for block in blocks_of(step.body):
            yield from walk(block)


def family(plan: WorkflowPlan) -> list[WorkflowPlan]:
    """The plan and every sub-plan below it, each once."""
    found = {plan.path: plan}
    members = [plan]
    for member in members:
        for sub_plan in member.sub_plans.values():
            if sub_plan.path not in found:
                found[sub_plan.path] = sub_plan
                members.append(sub_plan)
    return members
