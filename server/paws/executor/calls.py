"""The parts of a USE or RUN step around the sending itself: recalling, reusing, checking and concluding."""

from dataclasses import asdict
from functools import partial
from itertools import count
from typing import Any

from paws.executor.escalation import as_seconds, escalate
from paws.executor.limits import stay_within_limits
from paws.executor.outcomes import Failure, Output, Settled
from paws.executor.remedies import BAD_ARGUMENTS, Arguments, Attempt
from paws.executor.reuse import short_hash
from paws.executor.step_context import Here
from paws.validator.validator import validate_step
from paws_aol.conditions import needs_judge
from paws_aol.evaluate import EvaluationError, evaluate
from paws_aol.plan import Call, Undo
from paws_aol.unparse import show_condition
from paws_schemas.events import EventType, Payload
from paws_schemas.replies import Decision

_ABOUT_AN_ANSWER: tuple[Decision, ...] = ("approve", "answer", "skip", "replan", "reject")
_CARRIED_OVER = ("tool", "value", "files", "skipped", "repeatable", "edited")


def bind(here: Here, call: Call, value: Any) -> None:
    if call.save_as:
        here.scope[call.save_as.name] = value


async def work_out_call(here: Here, call: Call, attempt: Attempt) -> tuple[dict[str, Any], float | None] | Failure:
    """The attempt's arguments and timeout."""
    slot = f"arguments:{attempt.number}"
    try:
        arguments = await here.settle(slot, attempt.arguments.settle, attempt.names)
        timeout = as_seconds(await here.settle(slot, partial(evaluate, call.timeout))) if call.timeout else None
    except EvaluationError as error:
        return Failure("call", BAD_ARGUMENTS, f"Its arguments could not be worked out. {error}")
    return arguments, timeout


def recall(here: Here, number: int) -> tuple[Output | None, Failure | None]:
    """What the log already holds of an attempt."""
    past = here.past.attempts.get(number)
    if not past:
        return None, None
    output = Output(past.observation, past.observation.get("repeatable", False)) if past.observation else None
    return output, Failure.load(past.failure) if past.failure else None


def find_reusable(here: Here, call: Call, key: str, arguments: dict[str, Any]) -> Output | Settled | None:
    """What this same call gave under an earlier plan or run. If the checks differ, it must face them."""
    earlier = here.run.journal.earlier.get(here.address)
    if not earlier or "doubt" in earlier.outcome or 1 in here.past.attempts:
        return None
    outcome = earlier.outcome
    if not here.run.contents.matches(key, outcome["key"], arguments):
        return None
    payload = {name: outcome[name] for name in _CARRIED_OVER if name in outcome}
    payload["reused"] = True
    if earlier.inherited:
        payload["inherited"] = True
    if outcome.get("skipped") or outcome.get("checks", "") == _signature(call):
        return None if "refused" in outcome else Settled(payload)
    return Output({**payload, "attempt": 1}, outcome.get("repeatable", False))


async def verify(here: Here, call: Call, number: int, output: Output, key: str) -> Failure | None:
    bind(here, call, output.payload["value"])
    if not call.checks and not call.undo:
        return None
    if not (number in here.past.attempts and here.past.attempts[number].observation):
        here.unlogged = {**output.payload, "key": key, "checks": _signature(call), "repeatable": output.repeatable}
    if any(needs_judge(check) for check in call.checks):
        here.log_output()
        await stay_within_limits(here, calling=False)
    objection = await validate_step(call.checks, partial(here.settle, f"checks:{number}"))
    if not objection:
        return None
    here.log_output()
    code = "validation_failed" if objection.kind == "validation" else "judge_unsure"
    return Failure(objection.kind, code, objection.feedback, output.repeatable, line=objection.line)


async def vet_answer(here: Here, call: Call, settled: Settled) -> Settled:
    """A person stands in for the judge, but a slip in what they typed must not pass the plain checks unseen."""
    checks = [check for check in call.checks if not needs_judge(check)]
    for number in count(1):
        bind(here, call, settled.payload["value"])
        if not (objection := await validate_step(checks, partial(here.settle, f"answer:{number}"))):
            break
        message = f"{here.title}: the value that was given fails a check. {objection.feedback}"
        details = {"code": "validation_failed", "error": objection.feedback, "output": settled.payload["value"]}
        answer = await escalate(here, f"answer:{number}", message, _ABOUT_AN_ANSWER, details)
        if answer["decision"] == "skip":
            return Settled({"skipped": True, "value": None})
        if answer["decision"] == "approve":
            break
        settled = Settled({**settled.payload, "value": answer.get("value")})
    return settled


def log_failure(here: Here, number: int, failure: Failure) -> None:
    told = {name: value for name, value in asdict(failure).items() if value is not None and value is not False}
    here.log(EventType.FAILURE, {"attempt": number, **told})


async def conclude(here: Here, call: Call, payload: Payload, key: str) -> None:
    bind(here, call, payload["value"])
    outcome = {**payload, "key": key}
    if call.checks:
        outcome["checks"] = _signature(call)
    # An effect that came from an earlier run is that run's, and stays when this one fails.
    if call.undo and not payload.get("skipped") and not payload.get("inherited"):
        outcome = {**outcome, "undo": await _undo_call(here, call.undo)}
    here.finish(outcome)


async def _undo_call(here: Here, undo: Undo) -> Payload:
    """Worked out now and logged, so that undoing needs neither this plan nor its names."""
    tool = undo.tool
    call = {"extension": tool.extension, "tool": tool.tool, "access": here.frame.rights.get(tool.extension)}
    try:
        return {**call, "line": undo.line, "arguments": await here.settle("undo", Arguments.of(undo.arguments).settle)}
    except EvaluationError as error:
        return {**call, "line": undo.line, "error": f"Its arguments could not be worked out. {error}"}


def _signature(call: Call) -> str:
    return short_hash("\n".join(show_condition(check) for check in call.checks)) if call.checks else ""
