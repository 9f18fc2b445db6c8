"""The `next` of a status: one sentence that tells the caller what to do now."""

import re

from paws_schemas.addresses import Address
from paws_schemas.replies import ENDED, Question, RunStatus

_HOW_TO_ANSWER = {
    "approval": "Show the user question {id} and, once they decide, call approve with decision {options}",
    "input": "Get the answer to question {id} and call approve with decision answer and its value (or reject)",
    "escalation": "Read the failure in question {id}, then call approve with decision {options}",
    "in_doubt": "Find out whether the call in question {id} took effect, then call approve with decision {options}",
    "plan": "Write the plan from details.brief of question {id}, then call approve with decision replan and its aol",
    "limit": "Ask the user about question {id}, then call approve with decision {options}",
}
_ANSWER_TOGETHER = 'Answer these yourself, all in one call: approve with answers={{"{id}": …, …}}.'
_DO_TASKS = "For a task, give what its `prompt` asks: JSON that fits its `schema`, or else just the text."
_JUDGE = 'For a `criterion`, give true if the output meets it, or {"verdict": false, "reason": "what to change"}.'
_REUSED = "what it made and what it read"


def is_for_the_model(question: Question) -> bool:
    """A task, or an output to judge. The agent answers these itself, and many at a time."""
    return question.kind == "task" or "criterion" in question.details


def is_about_the_revision(question: Question) -> bool:
    return question.kind == "plan" or "aol" in question.details


def advise(status: RunStatus, *, orphan: bool, revising: bool = False) -> str:
    run_id = status.run_id
    if status.dry_run and status.state in ENDED:
        return _after_a_dry_run(status)
    if status.state == "succeeded":
        if status.reused_steps:
            counts = f"{status.reused_steps} of its {status.progress.done} steps"
            return f"The run has succeeded, with {counts} reused from earlier: give the user its results."
        return "The run has succeeded: give the user its results."
    if status.successor:
        return f"Run {status.successor} has taken this one over: call get_status with that run_id."
    if status.state == "cancelled":
        return f"Tell the user that it was cancelled; run_workflow with from_run={run_id} would reuse {_REUSED}."
    if status.state == "failed":
        return f"Tell the user the error; to try again, start afresh, or give from_run={run_id} to reuse {_REUSED}."
    if orphan and status.error:
        return f"Mend the cause in `error`, then call get_status or run `paws resume {run_id}` to go on."
    # The questions of a plan that is being replaced will go with it.
    if questions := [each for each in status.questions if not revising or is_about_the_revision(each)]:
        answerable = [question for question in questions if not question.human_only]
        return (
            _about(answerable[0], answerable) if answerable else how_a_person_answers(run_id, questions[0].question_id)
        )
    if orphan:
        return f"No process is running it yet: get_status with wait_seconds, or `paws resume {run_id}`, picks it up."
    return "It is under way: call get_status with this run_id and wait_seconds=45 to wait for it."


def _after_a_dry_run(status: RunStatus) -> str:
    if status.state != "succeeded":
        return "This was a dry run, and nothing was changed. Mend the plan, and dry run it again."
    unlisted = "" if status.effects_complete else ", and ended early (see `warnings`), so there may be more effects"
    return (
        f"This was a dry run: nothing was changed{unlisted}. Check that `effects` is all that the user asked for and "
        f"no more. If so, call run_workflow with from_run={status.run_id} to make them; if not, mend the plan."
    )


def with_example(advice: str, question: Question) -> str:
    """Its example of `answers` names this question, for a reply that lists only a page of them."""
    return re.sub(r'(?<=answers=\{")[^"]+', question.question_id, advice)


def with_refusals(status: RunStatus, refused: dict[str, str]) -> RunStatus:
    told = f"The answers to {', '.join(refused)} were not taken: see `refused`. " if refused else ""
    return status.model_copy(update={"refused": refused, "next": told + status.next})


def how_a_person_answers(run_id: str, question_id: str) -> str:
    return (
        f"Only a person can release question {question_id}: ask the user to run `paws approve {run_id} {question_id}` "
        "in a terminal or to answer it on the page (`paws ui`), and wait with get_status."
    )


def _about(question: Question, others_open: list[Question]) -> str:
    if is_for_the_model(question):
        tasks, checks = (
            any(each.kind == kind and is_for_the_model(each) for each in others_open) for kind in ("task", "escalation")
        )
        return " ".join([_ANSWER_TOGETHER.format(id=question.question_id), *[_DO_TASKS] * tasks, *[_JUDGE] * checks])
    alike = sum(_step_of(each) == _step_of(question) for each in others_open) if question.step else 1
    together = f' As question_id, "{_step_of(question)}" answers all those of that step alike.' if alike > 1 else ""
    *others, last = ("replan (with the revised aol)" if each == "replan" else each for each in question.options)
    return (
        _HOW_TO_ANSWER[question.kind].format(id=question.question_id, options=f"{', '.join(others)} or {last}")
        + f".{together}"
    )


def _step_of(question: Question) -> str:
    return Address(question.step or "").label
