"""The steps that call nothing and hold no other steps."""

from functools import partial
from itertools import count
from typing import Any, NoReturn

from paws.executor.escalation import EVERY_DECISION, as_seconds, escalate, text_of, value_of, work_out
from paws.executor.limits import stay_within_limits
from paws.executor.revising import replan_as_told
from paws.executor.scheduler import Halt
from paws.executor.step_context import Asking, Here
from paws.validator.validator import validate_step
from paws_aol.evaluate import evaluate
from paws_aol.plan import Approve, Ask, Finish, Set, Stop, Wait
from paws_aol.unparse import show_value
from paws_schemas.events import Payload


async def run_set(here: Here, body: Set) -> None:
    """Its value is not logged: a replay works it out again from the same facts."""
    name = body.name.name
    for number in count(1):
        here.scope[name] = await value_of(here, "value" if number == 1 else f"value {number}", body.value)
        objection = await validate_step(body.checks, partial(here.settle, f"checks:{number}")) if body.checks else None
        if not objection:
            break
        message = f"{here.title}: `{name}` did not pass its checks. {objection.feedback}"
        details = {"code": "validation_failed", "error": objection.feedback, "output": here.scope[name]}
        answer = await escalate(here, f"failure:{number}", message, EVERY_DECISION, details)
        if answer["decision"] in ("answer", "skip"):
            here.scope[name] = answer.get("value") if answer["decision"] == "answer" else None
        if answer["decision"] != "retry":
            break
    if here.step and here.step.numbered:
        here.finish({}, here.scope[name])


async def run_question(here: Here, body: Approve | Ask) -> None:
    outcome = here.past.outcome or await _put_question(here, body)
    if isinstance(body, Ask) and body.save_as:
        here.scope[body.save_as.name] = outcome.get("value")
    here.finish(outcome)


async def _put_question(here: Here, body: Approve | Ask) -> Payload:
    message = await text_of(here, "question", body.question)
    shown = {show_value(value): await value_of(here, f"show {index}", value) for index, value in enumerate(body.show)}
    key, earlier = _find_earlier(here, type(body).__name__, {"message": message, "shown": list(shown.values())})
    if earlier:
        return earlier
    details = {"line": here.line, "show": shown}
    if isinstance(body, Ask):
        answer = await here.ask("ask", Asking("input", message, ("answer", "reject"), details))
        return {"key": key, "value": answer.get("value")}
    answer = await here.ask("approve", Asking("approval", message, ("approve", "replan", "reject"), details))
    if answer["decision"] == "replan":
        await replan_as_told(here, "approve", f'{here.title} asked "{message}", and a change was asked for.', answer)
    return {"key": key}


async def run_wait(here: Here, body: Wait) -> None:
    outcome = here.past.outcome
    if not outcome:
        seconds = await work_out(here, "value", partial(evaluate, body.duration), as_seconds, 0.0)
        key, outcome = _find_earlier(here, "Wait", {"seconds": seconds})
        if not outcome:
            if not here.recall("wait"):
                await stay_within_limits(here, calling=False)
            await here.sleep("wait", seconds, here.description or f"Wait {show_value(body.duration)}")
            outcome = {"key": key}
    here.finish(outcome)


def _find_earlier(here: Here, action: str, arguments: dict[str, Any]) -> tuple[str, Payload | None]:
    contents, earlier = here.run.contents, here.run.journal.earlier.get(here.address)
    key = contents.key(action, arguments)
    if earlier and contents.matches(key, earlier.outcome["key"], arguments):
        return key, {"key": key, "value": earlier.outcome.get("value"), "reused": True}
    return key, None


async def run_stop(here: Here, body: Stop | Finish) -> NoReturn:
    error = None
    if isinstance(body, Stop):
        reason = await text_of(here, "reason", body.reason) if body.reason else "The plan stopped the run."
        error = here.error("stopped", reason)
    here.frame.stop(here.address, error)
    raise Halt


async def run_open(here: Here) -> NoReturn:
    await replan_as_told(here, "open", f'{here.title}, "{here.description}", is open: it does not say what to do.', {})
