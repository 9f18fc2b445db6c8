"""The verb `approve`: answer a run's questions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from paws.runtime.checking import check_text
from paws.runtime.setup import Setup
from paws.service.advice import how_a_person_answers
from paws.service.core import Channel, Service
from paws.service.starting import stored_inputs
from paws.state.signals import needs_recording, read_question, record_answers, record_unless_ended
from paws_schemas.diagnostics import PlanError
from paws_schemas.errors import UsageError
from paws_schemas.events import EventType, Payload
from paws_schemas.payloads import Answered, Asked


@dataclass(frozen=True)
class Answer:
    decision: str
    value: Any = None
    feedback: str | None = None
    aol: str | None = None


def split_ids(joined: str) -> list[str]:
    return [name for part in joined.split(",") if (name := part.strip())]


async def approve(service: Service, run_id: str, question_ids: Sequence[str], answer: Answer, channel: Channel) -> None:
    """Give every one of the questions this answer, or none of them, and set the run going again."""
    run = await service.ring_alarms_of(await service.store.find(run_id))
    workspace, names = service.home.workspace(run.run_id), list(dict.fromkeys(question_ids))
    if not names:
        raise UsageError("unknown_question", "No question was named.", "The run's status lists the open ones.")
    async with service.setup() as setup:
        given = {name: value for name, value in vars(answer).items() if value is not None}
        payload: Answered = setup.masker.value(given) | {"channel": channel.name}
        unanswered = []
        for name in names:
            asked = await service.store.db.call(read_question, run, workspace, name)
            question = EventType.QUESTION.read(asked.question)
            if question["held"] and answer.decision == "answer":
                payload["value"] = _as_form(payload.get("value"), question["details"]["schema"])
            if needs_recording(asked, payload):
                _refuse_unfit(question, answer)
                # Anybody may reject, since anybody may cancel.
                if not channel.human and answer.decision != "reject":
                    await _refuse_without_a_person(service, setup, run.run_id, question, channel)
                unanswered.append(name)
        if unanswered and answer.aol:
            checked = await check_text(setup, answer.aol, await stored_inputs(service, run, by_planner=False))
            if not checked.stored:
                raise PlanError(checked.diagnostics)
            payload["plan"] = checked.stored.dump()
    await service.store.db.call(record_answers, run.run_id, workspace, unanswered, payload)
    await service.store.collect_signals()
    await service.revive(await service.store.find(run.run_id))


def _refuse_unfit(question: Asked, answer: Answer) -> None:
    name, kind, decision = question["question_id"], question["kind"], answer.decision
    if decision not in question["options"]:
        hint = f"Its decisions are: {', '.join(question['options'])}."
        raise UsageError("bad_decision", f"{decision[:50]!r} is not a decision for question {name} ({kind}).", hint)
    if answer.aol and decision != "replan":
        raise UsageError("bad_decision", "A plan goes only with the decision `replan`.", "Leave out `aol`.")
    if decision == "answer" and kind == "input" and answer.value is None:
        raise UsageError("missing_value", f"Question {name} asks for a value.", "Give it as `value`.")
    if decision == "retry" and answer.value is not None and not isinstance(answer.value, dict):
        hint = 'Give the arguments to change as an object, such as {"seed": 2}.'
        raise UsageError("bad_value", "The `value` of a retry changes arguments.", hint)
    if decision == "retry" and answer.value and (kind != "escalation" or "tool" not in question["details"]):
        raise UsageError(
            "bad_value", f"Question {name} has no arguments that a retry can change.", "Leave out `value`."
        )
    if decision == "replan" and kind == "plan" and not answer.aol:
        raise UsageError("missing_plan", f"Question {name} asks for a plan.", "Give the whole plan as `aol`.")
    if decision == "replan" and kind == "approval" and not (answer.aol or answer.feedback):
        hint = "Say what to change in `feedback`, or give the revised plan as `aol`."
        raise UsageError("missing_plan", "There is nothing to revise the plan from.", hint)


async def _refuse_without_a_person(
    service: Service, setup: Setup, run_id: str, question: Asked, channel: Channel
) -> None:
    if not (question["human_only"] or (question["kind"] == "approval" and setup.config.approvals == "human")):
        return
    name = question["question_id"]
    message = f"Question {name} is human_only, by the `approvals` setting or because it goes beyond what was granted."
    refusal = EventType.ANSWER_REFUSED({"question_id": name, "channel": channel.name, "message": message})
    workspace = service.home.workspace(run_id)
    await service.store.db.call(record_unless_ended, run_id, workspace, *refusal)
    raise UsageError("human_only", message, how_a_person_answers(run_id, name))


def _as_form(value: Any, schema: Payload) -> Payload:
    """A downstream server asks with a form. Where that has one field, the bare value will do."""
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match
    from referencing import Registry

    fields = list(schema.get("properties") or {})
    if not isinstance(value, dict):
        value = {fields[0]: value} if len(fields) == 1 and value is not None else {}
    try:
        fault = best_match(Draft202012Validator(schema, registry=Registry()).iter_errors(value))
    except Exception:  # the server's own schema is faulty, so the server must judge
        fault = None
    if fault:
        hint = f"Give `value` as an object with the fields {', '.join(fields)}."
        raise UsageError("bad_value", f"The answer does not fit the form: {fault.message[:300]}.", hint)
    return dict(value)
