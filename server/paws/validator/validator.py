"""Deciding whether an output may be used, and telling the planner when it may not."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeVar

from paws_aol.conditions import Unsure, Verdict, decide, needs_judge
from paws_aol.evaluate import Environment, EvaluationError
from paws_aol.expressions import Condition
from paws_aol.unparse import show_condition
from paws_aol.values import as_text

T = TypeVar("T")

EXCERPT_CHARACTERS = 200
FAILURE_CHARACTERS = 2000
MOST_STEPS_TOLD = 40

Settle = Callable[[Callable[[Environment], Verdict]], Awaitable[Verdict]]
"""Runs a decision, fetching whatever facts it turns out to need."""


@dataclass(frozen=True, slots=True)
class Objection:
    kind: Literal["validation", "unsure"]
    feedback: str
    line: int


@dataclass(slots=True)
class Finished:
    """How often a written step has finished, and its latest address and value."""

    times: int
    address: str
    value: Any


@dataclass(frozen=True, slots=True)
class Feedback:
    aol: str
    finished: list[str]
    failure: str
    wishes: str


async def validate_step(checks: Sequence[Condition], settle: Settle) -> Objection | None:
    """Say what is wrong with a step's output, if anything. The judge is paid only once the other checks hold."""
    doubts: list[Objection] = []
    for judged in (False, True):
        failures: list[Objection] = []
        for check in (check for check in checks if needs_judge(check) == judged):
            try:
                verdict = await settle(partial(decide, check))
                if not verdict.holds:
                    failures.append(Objection("validation", verdict.feedback, check.line))
            except EvaluationError as error:
                failures.append(Objection("validation", f"CHECK {show_condition(check)}: {error}", check.line))
            except Unsure as unsure:
                doubts.append(Objection("unsure", f"CHECK {show_condition(check)}: {unsure}", check.line))
        if failures:
            return _joined(failures)
    return _joined(doubts) if doubts else None


async def trigger_feedback_loop(
    aol: str, finished: Mapping[str, Finished], failure: str, wishes: str, planner: Callable[[Feedback], Awaitable[T]]
) -> T:
    """Give `planner` the plan, what has finished and what went wrong, cut to a size that fits a prompt."""
    told = [
        f"{step.address}{f' (and {step.times - 1} other rounds)' if step.times > 1 else ''}"
        f" gave {_cut(as_text(step.value), EXCERPT_CHARACTERS)}"
        for step in finished.values()
    ]
    if len(told) > MOST_STEPS_TOLD:
        told = [f"{len(told) - MOST_STEPS_TOLD} earlier steps", *told[-MOST_STEPS_TOLD:]]
    return await planner(Feedback(aol, told, _cut(failure, FAILURE_CHARACTERS), wishes))


def _joined(objections: Sequence[Objection]) -> Objection:
    return Objection(objections[0].kind, " ".join(each.feedback for each in objections), objections[0].line)


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"
