"""Ending a run as failed or cancelled: its UNDO calls first, latest step first."""

from itertools import count

from paws.executor.calls import recall
from paws.executor.fingerprints import Fingerprint
from paws.executor.outcomes import Failure
from paws.executor.past import STOPPED_IN_FLIGHT
from paws.executor.remedies import FIRST_PAUSE_SECONDS, OWN_RETRIES
from paws.executor.reuse import Reuse
from paws.executor.run import Run
from paws.executor.scheduler import Halt
from paws.executor.step_context import StepContext
from paws.executor.tool_call import CallSpec, Sender, call_off_remote_calls
from paws_aol.plan import Finish, Step, ToolName
from paws_schemas.events import FINAL_EVENTS, EventType
from paws_schemas.payloads import Error, UndoCall

MOST_NOTES = 10


def begin_ending(run: Run, state: str, error: Error) -> None:
    run.log(EventType.RUN_ENDING({"state": state, "error": error, "last_cancel": run.inbox.last_cancel}))


async def finish_ending(top: StepContext) -> None:
    run, journal = top.run, top.run.journal
    assert journal.ending
    run.undoing, run.left = True, journal.spending.steps_left
    await call_off_remote_calls(run)
    notes = _note_doubts(run)
    undone: list[str] = []
    for address, step in journal.steps.items():
        if step.outcome and not address.undoes:
            run.sessions.note(address, step.outcome)
    if journal.undos.due and run.family.matters:
        await run.family.take_turn(top.frame.halted)
        await run.family.end_turn()
    for where, address, undo, origin in journal.undos.latest_first():
        ctx = top.at(Step("undo", f"Undo step {address}", Finish(), line=undo["line"]), where)
        builder = None if ctx.past.outcome or ctx.past.attempts else run.family.builder_on(origin)
        if problem := f"run {builder} builds on it." if builder else await _undo(ctx, undo):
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
    run.log(FINAL_EVENTS[journal.ending["state"]]({"error": error}))


def _note_doubts(run: Run) -> list[str]:
    notes = []
    for address, step in run.journal.steps.items():
        attempt = step.unresolved()
        if attempt and attempt.start and not address.undoes:
            if attempt.in_flight:
                run.log(
                    EventType.IN_DOUBT({"attempt": attempt.start["attempt"], "message": STOPPED_IN_FLIGHT}), address
                )
            notes.append(f"Step {address} ({attempt.start['tool']}) may or may not have taken effect.")
    return notes


async def _undo(ctx: StepContext, undo: UndoCall) -> str:
    """Says why not, where the call could not be made. One that fails must not keep the others from being made."""
    if "error" in undo:
        return undo["error"]
    outcome = ctx.past.outcome
    for number in count(1):
        if outcome:
            break
        _, failure = recall(ctx, number)
        if not failure:
            tool = ToolName(undo["extension"], undo["tool"])
            spec = CallSpec(
                number,
                tool,
                undo["arguments"],
                undo["access"],
                Fingerprint(),
                Reuse(ctx, number, tool, undo["arguments"]),
            )
            try:
                result = await Sender(ctx, spec).attempt()
            except Halt:
                if ctx.run.halted:
                    raise
                return "the question about it was rejected."
            if not isinstance(result, Failure):
                outcome = result.payload
                ctx.log((EventType.SKIPPED if outcome.get("skipped") else EventType.SUCCESS)(outcome))
                break
            failure = result
            ctx.log(EventType.FAILURE(failure.dump(number)))
        if not failure.repeatable or number > OWN_RETRIES.times:
            return failure.message
        pause = max(FIRST_PAUSE_SECONDS * number, failure.retry_after or 0)
        await ctx.sleep(f"pause:{number + 1}", pause, ctx.description, number + 1)
    return "it was skipped." if outcome and outcome.get("skipped") else ""
