"""Ending a run as failed or cancelled: its UNDO calls first, latest step first."""

from collections import Counter
from itertools import count

from paws.executor.calls import log_failure, recall
from paws.executor.journal import STOPPED_IN_FLIGHT
from paws.executor.outcomes import Failure
from paws.executor.remedies import FIRST_PAUSE_SECONDS, OWN_RETRIES
from paws.executor.run import Run
from paws.executor.scheduler import Halt
from paws.executor.step_context import Here
from paws.executor.tool_call import Order, Sending, call_off_remote_calls
from paws_aol.plan import Finish, Step, ToolName
from paws_schemas.events import FINAL_EVENTS, UNDO_PREFIX, EventType, Payload

MOST_NOTES = 10


def begin_ending(run: Run, state: str, error: Payload) -> None:
    run.log(EventType.RUN_ENDING, None, {"state": state, "error": error, "last_cancel": run.inbox.last_cancel})


async def finish_ending(top: Here) -> None:
    run, journal = top.run, top.run.journal
    assert journal.ending
    run.undoing, run.left = True, journal.left
    await call_off_remote_calls(run)
    notes = _note_doubts(run)
    seen: Counter[str] = Counter()
    undone: list[str] = []
    for address, undo in reversed(journal.undos):
        seen[address] += 1
        where = f"{UNDO_PREFIX}{address}" + (f"#{seen[address]}" if seen[address] > 1 else "")
        here = top.at(Step("undo", f"Undo step {address}", Finish(), line=undo["line"]), where)
        if problem := await _undo(here, undo):
            notes.append(f"Step {address} was not undone: {problem}")
        else:
            undone.append(address)
    if len(notes) > MOST_NOTES:
        notes[MOST_NOTES:] = [f"The log has {len(notes) - MOST_NOTES} more of these."]
    if undone:
        more = f" and {len(undone) - MOST_NOTES} more" if len(undone) > MOST_NOTES else ""
        notes.append(f"Steps undone: {', '.join(undone[:MOST_NOTES])}{more}.")
    error = journal.ending["error"]
    error = {**error, "message": "\n".join([error["message"], *notes])}
    run.log(FINAL_EVENTS[journal.ending["state"]], None, {"error": error})


def _note_doubts(run: Run) -> list[str]:
    notes = []
    for address, step in run.journal.steps.items():
        attempt = step.unsettled()
        if attempt and attempt.start and not address.startswith(UNDO_PREFIX):
            if attempt.in_flight:
                run.log(
                    EventType.IN_DOUBT, address, {"attempt": attempt.start["attempt"], "message": STOPPED_IN_FLIGHT}
                )
            notes.append(f"Step {address} ({attempt.start['tool']}) may or may not have taken effect.")
    return notes


async def _undo(here: Here, undo: Payload) -> str:
    """Says why not, where the call could not be made. One that fails must not keep the others from being made."""
    if "error" in undo:
        return str(undo["error"])
    outcome = here.past.outcome
    for number in count(1):
        if outcome:
            break
        _, failure = recall(here, number)
        if not failure:
            order = Order(number, ToolName(undo["extension"], undo["tool"]), undo["arguments"], undo["access"], "")
            try:
                result = await Sending(here, order).attempt()
            except Halt:
                if here.run.halted:
                    raise
                return "the question about it was rejected."
            if not isinstance(result, Failure):
                outcome = result.payload
                here.log(EventType.SKIPPED if outcome.get("skipped") else EventType.SUCCESS, outcome)
                break
            log_failure(here, number, failure := result)
        if not failure.repeatable or number > OWN_RETRIES.times:
            return failure.message
        pause = max(FIRST_PAUSE_SECONDS * number, failure.retry_after or 0)
        await here.sleep(f"pause:{number + 1}", pause, here.description, number + 1)
    return "it was skipped." if outcome and outcome.get("skipped") else ""
