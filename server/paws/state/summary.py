"""What the store knows of a run, in the shape of a reply."""

from itertools import islice
from pathlib import Path

from paws.state.reading import Snapshot
from paws.state.view import RunView
from paws_schemas.events import Entry
from paws_schemas.replies import ActiveStep, Progress, Question, RunError, RunStatus

MOST_ACTIVE_SHOWN = 20


def status_of(snapshot: Snapshot, workspace: Path) -> RunStatus:
    """Its `next` is left to the caller, who knows whom it is for."""
    run, view = snapshot.run, snapshot.run.view
    final = snapshot.final.payload if snapshot.final else {}
    lost = [f"{path} is missing or changed in the workspace." for path in final.get("lost", ())]
    status = RunStatus(
        run_id=run.run_id,
        title=view.title,
        state=view.state,
        progress=progress_of(view),
        active=[ActiveStep(step=step, **about) for step, about in islice(view.active.items(), MOST_ACTIVE_SHOWN)],
        questions=[as_question(each) for each in snapshot.questions],
        results=final.get("results", {}),
        workspace=str(workspace),
        error=RunError(**view.error) if view.error else None,
        last_event=run.last_seq,
        last_successful_step=view.last_success,
        from_run=view.from_run,
        successor=view.successor,
        reused_steps=view.reused,
        open_questions=snapshot.open_questions,
        warnings=[*view.warnings, *lost],
        next="",
    )
    if view.dry_run:
        status.dry_run, status.effects, status.passed = True, snapshot.effects, snapshot.passed
        status.effects_total, status.effects_complete = view.effects, view.state == "succeeded" and not view.cut_short
    return status


def progress_of(view: RunView) -> Progress:
    return Progress(done=view.done, total=view.done + max(view.left, 0))


def as_question(event: Entry) -> Question:
    return Question.model_validate({**event.payload, "step": event.step})
