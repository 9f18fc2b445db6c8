"""An ASK or APPROVE that has a TIMEOUT, or an address for its answer.

The executor keeps no timer for a question. Whoever finds that its time is up writes `timeout` as the answer.
"""

from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from itertools import count
from typing import NoReturn

from paws.executor.escalation import as_it_is, as_seconds, text_of, work_out
from paws.executor.questions import QuestionSpec
from paws.executor.revising import replan_unasked
from paws.executor.scheduler import Halt
from paws.executor.step_context import StepContext
from paws_aol.evaluate import evaluate
from paws_aol.plan import Action, Approve, Ask, AskUser, Replan, Retry, Skip, Stop
from paws_aol.unparse import show_value
from paws_aol.values import as_text
from paws_schemas.events import TIMED_OUT
from paws_schemas.payloads import Answered

_FAR_FUTURE = datetime(3000, 1, 1, tzinfo=UTC).timestamp()  # Windows cannot write a later time


async def ask_in_time(ctx: StepContext, body: Approve | Ask, slot: str, spec: QuestionSpec) -> Answered:
    """Gives a real answer, or for an ASK the decision `skip` with its value."""
    if isinstance(body, Ask) and body.answered_at:
        spec = await _with_address(ctx, spec, await text_of(ctx, "answered at", body.answered_at))
    if not body.timeout:
        return await ctx.ask(slot, spec)
    seconds = await work_out(ctx, "timeout", partial(evaluate, body.timeout), as_seconds, None)
    told = f'{ctx.title} asked "{spec.message}", and no answer came in {show_value(body.timeout)}.'
    for_all = [each for each in ctx.frame.plan.remedies if each.on == "timeout"]
    actions, used = [each.action for each in (*body.remedies, *for_all)], Counter[int]()
    for number in count(1):
        attempt = slot if number == 1 else f"{slot} attempt {number}"
        answer = await ctx.ask(attempt, _with_deadline(ctx, spec, seconds))
        if answer["decision"] != TIMED_OUT:
            return answer
        action = await _next_action(ctx, actions, used, attempt, told)
        evaluated = partial(work_out, ctx, f"{attempt} remedy", names={"feedback": told, "attempt": number})
        if isinstance(action, Retry):
            pause = await evaluated(partial(evaluate, action.after), as_seconds, 0.0) if action.after else 0
            await ctx.sleep(f"{attempt} pause", pause, f"{ctx.description} (pausing before it asks again)", number + 1)
        elif isinstance(action, AskUser):
            seconds = None
        elif isinstance(action, Skip) and isinstance(body, Ask):
            value = await evaluated(partial(evaluate, action.value), as_it_is, None) if action.value else None
            return {**answer, "decision": "skip", "value": value}
        elif isinstance(action, Stop) and action.reason:
            reason = as_text(await evaluated(partial(evaluate, action.reason), as_it_is, None))
            _stop(ctx, "stopped", reason if told in reason else f"{reason} ({told})")
        else:
            _stop(ctx, "timeout", told)
    raise Halt


async def _next_action(
    ctx: StepContext, actions: list[Action], used: Counter[int], slot: str, told: str
) -> Action | None:
    for index, action in enumerate(actions):
        if used[index] < (action.times if isinstance(action, Retry) else 1):
            used[index] += 1
            if not isinstance(action, Replan):
                return action
            await replan_unasked(ctx, f"{slot} replan", told)
    return None


def _with_deadline(ctx: StepContext, spec: QuestionSpec, seconds: float | None) -> QuestionSpec:
    if seconds is None:
        return spec
    expires = datetime.fromtimestamp(min(ctx.run.ports.clock.now() + seconds, _FAR_FUTURE), UTC)
    return replace(spec, timeout=seconds, details={**spec.details, "expires": expires.strftime("%Y-%m-%dT%H:%M:%SZ")})


async def _with_address(ctx: StepContext, spec: QuestionSpec, address: str) -> QuestionSpec:
    known = ctx.recall("address") or ctx.note("address", {"value": await ctx.run.ports.daemon.token_of(address)})
    if not known["value"]:
        hint = "Give it a value of `answer_address` from this run, which no other question has used."
        _stop(ctx, "bad_address", f"{ctx.title} is ANSWERED AT an address where no answer can come. {hint}")
    return replace(spec, address=known["value"], details={**spec.details, "address": address})


def _stop(ctx: StepContext, code: str, message: str) -> NoReturn:
    ctx.frame.stop(ctx.address, ctx.error(code, message))
    raise Halt
