"""LIMIT: a run, and each sub-plan, asks before it spends more than its plan allows."""

from paws.executor.questions import QuestionSpec
from paws.executor.run import Frame
from paws.executor.step_context import StepContext
from paws_aol.plan import Limit
from paws_schemas.events import EventType


def reached_limit(ctx: StepContext, *, calling: bool = True) -> tuple[Frame, Limit] | None:
    frame: Frame | None = ctx.frame if not ctx.run.undoing else None
    while frame:
        for limit in frame.plan.limits:
            if (calling or limit.unit != "calls") and _used(frame, limit) >= _ceiling(frame, limit):
                return frame, limit
        frame = frame.parent
    return None


async def stay_within_limits(ctx: StepContext, *, calling: bool = True) -> None:
    while reached := reached_limit(ctx, calling=calling):
        frame, limit = reached
        ceiling, used = _ceiling(frame, limit), _used(frame, limit)
        whose = f"Sub-plan {frame.plan.path}" if frame.parent else "The run"
        stated = limit.written or f"{limit.amount} {limit.unit}"
        question = QuestionSpec(
            "limit",
            f"{whose} has reached its LIMIT of {stated}, having used {round(used)} {limit.unit}. Allow as much again?",
            ("approve", "reject"),
            {"unit": limit.unit, "limit": limit.amount, "used": round(used, 1), "line": limit.line},
        )
        await ctx.ask(f"limit|{frame.prefix}|{limit.unit}|{ceiling}", question, shared=True)
        # Every branch that waited wakes on the one answer, and only the first raises the ceiling.
        if _ceiling(frame, limit) == ceiling:
            raised = max(ceiling, _used(frame, limit)) + (limit.amount or 1)
            ctx.log(EventType.LIMIT_RAISED({"frame": frame.prefix, "unit": limit.unit, "ceiling": raised}))


def _ceiling(frame: Frame, limit: Limit) -> float:
    return max(limit.amount, frame.run.journal.spending.ceilings.get((frame.prefix, limit.unit), 0))


def _used(frame: Frame, limit: Limit) -> float:
    if limit.unit == "seconds":
        return frame.run.seconds - frame.started
    return frame.run.journal.spending.used[frame.prefix, limit.unit]
