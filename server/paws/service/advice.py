"""The `next` of a status: one sentence that tells the caller what to do now."""

from paws_schemas.replies import ENDED, Question, RunStatus

_HOW_TO_ANSWER = {
    "approval": "Show the user question {id} and, once they decide, call approve with decision {options}",
    "input": "Get the answer to question {id} and call approve with decision answer and its value (or reject)",
    "escalation": "Read the failure in question {id}, then call approve with decision {options}",
    "in_doubt": "Find out whether the call in question {id} took effect, then call approve with decision {options}",
    "plan": "Write the plan from details.brief of question {id}, then call approve with decision replan and its aol",
    "limit": "Ask the user about question {id}, then call approve with decision {options}",
}
_REUSED = "what it made and what it read"


def advise(status: RunStatus, *, orphan: bool) -> str:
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
    if status.questions:
        answerable = [question for question in status.questions if not question.human_only]
        return _about(answerable[0]) if answerable else how_a_person_answers(run_id, status.questions[0].question_id)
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


def how_a_person_answers(run_id: str, question_id: str) -> str:
    return (
        f"Only a person can release question {question_id}: ask the user to run `paws approve {run_id} {question_id}` "
        "in a terminal or to answer it on the page (`paws ui`), and wait with get_status."
    )


def _about(question: Question) -> str:
    *others, last = ("replan (with the revised aol)" if each == "replan" else each for each in question.options)
    return _HOW_TO_ANSWER[question.kind].format(id=question.question_id, options=f"{', '.join(others)} or {last}") + "."
