"""Getting a plan, or a revised one, from the planner model or the caller, and consent where it is due."""

from collections.abc import Callable
from dataclasses import asdict
from typing import NoReturn

from paws.executor.limits import stay_within_limits
from paws.executor.ports import PlanningTask, Proposal
from paws.executor.scheduler import Halt
from paws.executor.step_context import Asking, Here
from paws.state.stored_plan import StoredPlan
from paws.validator.validator import Feedback, trigger_feedback_loop
from paws_aol.revision import consent_reasons
from paws_schemas.events import EventType, Payload

MOST_REPLANS = 3
_TURN = "the turn to replan"


async def first_proposal(here: Here) -> Proposal:
    """The planner model's answer to the run's request."""
    if not here.run.ports.models.has_planner:
        return Proposal(None, "There is no planner model.")
    return await _propose(here, "plan", PlanningTask(here.run.journal.zero))


async def first_plan(here: Here) -> StoredPlan:
    proposal = Proposal(None) if here.has_asked("plan") else await first_proposal(here)
    return proposal.plan or await _ask_for_plan(here, "plan", PlanningTask(here.run.journal.zero), proposal)


async def replan_unasked(here: Here, slot: str, failure: str) -> str:
    """The `replan` remedy. It halts the run for its revision, or returns why there will be none."""
    if not (refusal := here.recall(f"{slot}|no replan")):
        reason = await _replan(here, slot, failure, "", automatic=True)
        refusal = here.note(f"{slot}|no replan", {"value": reason})
    return str(refusal["value"])


async def replan_as_told(here: Here, slot: str, failure: str, answer: Payload) -> NoReturn:
    """A revision that the user asked for, or that an open step needs. It has no cap."""
    if answer.get("plan"):
        await _adopt(here, slot, StoredPlan.load(answer["plan"]))
    await _replan(here, slot, failure, answer.get("feedback", ""), automatic=False)
    raise AssertionError("only an automatic replan gives up")


def revise(here: Here, plan: StoredPlan, title: str | None, remake: list[str]) -> NoReturn:
    here.frame.check_halt()
    here.run.revision = {"plan": plan.dump(), "title": title or here.run.journal.zero["title"], "remake": remake}
    here.run.rouse()
    raise Halt


async def _replan(here: Here, slot: str, failure: str, wishes: str, *, automatic: bool) -> str:
    run, journal, turn = here.run, here.run.journal, f"{here.address}|{slot}"
    # Twenty rounds that fail alike need one revision, so the others wait for the first.
    while journal.replanning not in (None, turn):
        here.frame.check_halt()
        await here.strand.pause(_TURN)
    if journal.replanning is None:
        here.frame.check_halt()
        if automatic and journal.replans >= MOST_REPLANS:
            await here.strand.take_seat()
            return f"The run has been replanned {MOST_REPLANS} times already."
        journal.replanning, journal.replans = turn, journal.replans + automatic
        here.log(EventType.REPLAN_STARTED, {"slot": turn, "automatic": automatic, "reason": failure})

    async def obtain(feedback: Feedback) -> str:
        task = PlanningTask(journal.zero, set(journal.resources), feedback)
        proposal = Proposal(None, "There is no planner model.")
        if run.ports.models.has_planner and not here.has_asked(f"{slot}|plan"):
            proposal = await _propose(here, f"{slot}|plan", task)
            if automatic and not proposal.plan:
                return proposal.problem
        plan = proposal.plan or await _ask_for_plan(here, f"{slot}|plan", task, proposal)
        return await _adopt(here, slot, plan)

    assert journal.plan
    try:
        problem = await trigger_feedback_loop(journal.plan.aol, run.finished, failure, wishes, obtain)
    except Halt:
        if not run.halted:
            _give_up_turn(here)
        raise
    _give_up_turn(here)
    await here.strand.take_seat()
    return problem


def _give_up_turn(here: Here) -> None:
    here.run.journal.replanning = None
    here.log(EventType.REPLAN_ABANDONED, {})
    here.run.board.wake(_TURN)


async def _propose(here: Here, slot: str, task: PlanningTask) -> Proposal:
    if not (known := here.recall(slot)):
        await stay_within_limits(here, calling=False)
        await here.run.flush()
        here.frame.check_halt()
        writing = here.run.ports.models.write_plan(task, _logger(here))
        known = here.note(slot, {"value": asdict(await here.run.abortable(writing, here.frame.halted))})
    value = known["value"]
    return Proposal(**{**value, "plan": StoredPlan.load(value["plan"]) if value["plan"] else None})


def _logger(here: Here) -> Callable[[str, Payload], None]:
    return lambda type, payload: here.log(EventType(type), payload)


async def _ask_for_plan(here: Here, slot: str, task: PlanningTask, proposal: Proposal) -> StoredPlan:
    details: Payload = {}
    if not here.has_asked(slot):
        here.frame.check_halt()
        details = {"brief": await here.run.abortable(here.run.ports.models.brief(task), here.frame.halted)}
        if proposal.aol:
            details |= {"draft": proposal.aol, "diagnostics": proposal.diagnostics}
    feedback = task.feedback
    parts = [
        f"A revised plan is needed. {feedback.failure}" if feedback else "A plan is needed.",
        f'The feedback was: "{feedback.wishes}"' if feedback and feedback.wishes else "",
        f"{proposal.problem} Write it in AOL from the brief in `details`.",
    ]
    message = "\n".join(filter(None, parts))
    answer = await here.ask(slot, Asking("plan", message, ("replan", "reject"), details))
    return StoredPlan.load(answer["plan"])


async def _adopt(here: Here, slot: str, plan: StoredPlan) -> NoReturn:
    revised = plan.parse()
    if reasons := consent_reasons(here.frame.lineage()[-1].plan, revised):
        message = f"The revised plan needs your consent. {' '.join(reasons)}"
        details = {"reasons": reasons, "aol": plan.aol}
        await here.ask(f"{slot}|consent", Asking("approval", message, ("approve", "reject"), details, human_only=True))
    revise(here, plan, revised.title, [])
