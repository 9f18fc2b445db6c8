"""What an answer means, and whether it fits its question."""

import json
from dataclasses import dataclass
from typing import Any

from paws_aol.kinds import is_finite
from paws_common.models import writing
from paws_schemas.errors import PawsError, UsageError
from paws_schemas.events import Payload
from paws_schemas.payloads import Asked

_VERDICTS = {"true": True, "yes": True, "false": False, "no": False}
_PARTS = {"decision", "value", "feedback", "aol"}


@dataclass(frozen=True)
class Answer:
    decision: str
    value: Any = None
    feedback: str | None = None
    aol: str | None = None
    verdict: bool | None = None
    """False, with `retry`: the output fails its `satisfies` check, so the plan's own remedies apply."""


def read_answer(question: Asked, given: Any) -> Answer:
    """One entry of `answers`: a value, a decision, a verdict, or a record with `decision`."""
    if isinstance(given, Answer):
        return given
    details = question["details"]
    if _is_decision(given, details.get("schema") or {}):
        if not all(isinstance(given.get(name), str | None) for name in _PARTS - {"value"}):
            raise UsageError("bad_value", "`decision`, `feedback` and `aol` must be text.")
        return Answer(**given)
    if question["kind"] in ("task", "input"):
        return Answer("answer", given)
    if given in question["options"]:
        return Answer(given)
    if "criterion" in details:
        return _as_verdict(given)
    # A mistyped decision must not become a step's output.
    hint = f'Give one of {", ".join(question["options"])}, or a record such as {{"decision": "answer", "value": 1}}.'
    raise UsageError("bad_decision", f"Question {question['question_id']} needs a decision.", hint)


def checked_value(question: Asked, answer: Answer) -> Any:
    """The value to record. Raises UsageError if it is not what the question asks for."""
    if answer.decision != "answer":
        return answer.value
    if question["kind"] == "task":
        return _as_output(answer.value, question)
    return _as_form(answer.value, question["details"]["schema"]) if question["held"] else answer.value


def refuse_unfit(question: Asked, answer: Answer) -> None:
    name, kind, decision = question["question_id"], question["kind"], answer.decision
    if decision not in question["options"]:
        hint = f"Its decisions are: {', '.join(question['options'])}."
        raise UsageError("bad_decision", f"{decision[:50]!r} is not a decision for question {name} ({kind}).", hint)
    if answer.aol and decision != "replan":
        raise UsageError("bad_decision", "A plan goes only with the decision `replan`.", "Leave out `aol`.")
    if not is_finite(answer.value):
        raise UsageError("bad_value", f"The value for question {name} holds NaN or infinity.", "Give a real number.")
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
    if answer.verdict is not None and (answer.verdict or decision != "retry" or "criterion" not in question["details"]):
        raise UsageError("bad_value", f"Question {name} takes no such verdict.", "Leave out `verdict`.")


def _is_decision(given: Any, schema: Payload) -> bool:
    if not isinstance(given, dict) or not isinstance(given.get("decision"), str) or not given.keys() <= _PARTS:
        return False
    # A task's own record may have a field of that name.
    fields = schema.get("properties") or {}
    return "decision" not in fields or ("value" in given and "value" not in fields)


def _as_verdict(given: Any) -> Answer:
    verdict, reason = (given.get("verdict"), given.get("reason")) if isinstance(given, dict) else (given, None)
    holds = _VERDICTS.get(str(verdict).strip().lower())
    if holds is None:
        hint = 'Give true if it satisfies the criterion, or {"verdict": false, "reason": "what should change"}.'
        raise UsageError("bad_value", "This is neither a verdict nor a decision.", hint)
    return Answer("approve") if holds else Answer("retry", feedback=str(reason or "") or None, verdict=False)


def _as_output(value: Any, question: Asked) -> Any:
    name, details = question["question_id"], question["details"]
    if value is None or (isinstance(value, str) and not value.strip()):
        raise UsageError("missing_value", f"Task {name} asks for a value.", "Write what its prompt asks for.")
    if "schema" not in details:
        # Hosts and the command line turn text that looks like JSON into a value.
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    read = writing.as_list_record if details["tool"].endswith(".generate_list") else writing.as_record
    try:
        return read(value, details["schema"])
    except PawsError as error:
        raise UsageError("bad_value", error.message, f"Answer task {name} again, to fit its `schema`.") from None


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
