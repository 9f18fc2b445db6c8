"""Turning to a person, and working out values that may need one."""

from collections.abc import Callable, Mapping, Sequence
from itertools import count
from typing import Any, TypeVar

from paws.executor.questions import QuestionSpec
from paws.executor.revising import replan_as_told
from paws.executor.step_context import NO_NAMES, StepContext
from paws.executor.unknown import evaluate_partly
from paws_aol.conditions import decide
from paws_aol.evaluate import Environment, EvaluationError
from paws_aol.expressions import Condition, Value
from paws_aol.values import as_text
from paws_common.text import truncate
from paws_schemas.payloads import Answered, Json
from paws_schemas.replies import Decision

T = TypeVar("T")

MESSAGE_CHARACTERS = 1500
EVERY_DECISION: tuple[Decision, ...] = ("retry", "approve", "answer", "skip", "replan", "reject")
NOTHING_TO_KEEP: tuple[Decision, ...] = ("retry", "answer", "skip", "replan", "reject")


async def escalate(ctx: StepContext, slot: str, message: str, options: Sequence[Decision], details: Json) -> Answered:
    """Ask what to do about a failure. `replan` and `reject` halt the run; any other answer is the caller's to use."""
    message = truncate(message, MESSAGE_CHARACTERS, "… (the log has the rest)")
    answer = await ctx.ask(slot, QuestionSpec("escalation", message, options, {"line": ctx.line, **details}))
    if answer["decision"] == "replan":
        await replan_as_told(ctx, slot, message, answer)
    return answer


async def work_out(
    ctx: StepContext,
    slot: str,
    compute: Callable[[Environment], Any],
    shape: Callable[[Any], T],
    skipped: T,
    names: Mapping[str, Any] = NO_NAMES,
) -> T:
    """Compute a value and give it its `shape`. If that fails, a person may supply it, or skip for `skipped`."""
    answer: Answered | None = None
    for number in count(1):
        try:
            if answer and answer["decision"] == "answer":
                return shape(answer.get("value"))
            return shape(await ctx.compute(f"{slot}:{number}", compute, names))
        except EvaluationError as error:
            message, details = f"{ctx.title}: {error}", {"code": error.code, "error": str(error)}
        answer = await escalate(ctx, f"{slot}:{number}", message, NOTHING_TO_KEEP, details)
        if answer["decision"] == "skip":
            break
    return skipped


async def value_of(ctx: StepContext, slot: str, value: Value, *, lenient: bool = False) -> Any:
    return await work_out(ctx, slot, lambda view: evaluate_partly(value, view, lenient=lenient), as_it_is, None)


async def holds(ctx: StepContext, slot: str, condition: Condition) -> bool:
    return await work_out(ctx, slot, lambda view: decide(condition, view).holds, _as_truth, False)


async def text_of(ctx: StepContext, slot: str, value: Value) -> str:
    return await work_out(ctx, slot, lambda view: evaluate_partly(value, view), as_text, "")


def as_it_is(value: Any) -> Any:
    return value


def as_seconds(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or value < 0:
        raise wrong_shape("a duration, such as 30 seconds", value)
    return float(value)


def wrong_shape(wanted: str, value: Any) -> EvaluationError:
    found = "nothing" if value is None else as_text(value)[:100]
    return EvaluationError("wrong_type", f"This needs {wanted}, and got {found}.")


def _as_truth(value: Any) -> bool:
    if not isinstance(value, bool):
        raise wrong_shape("true or false", value)
    return value
