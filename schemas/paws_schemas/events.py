"""The vocabulary of the log. Names and payload keys are stored, so they are only ever added to."""

from enum import StrEnum
from typing import Any, NamedTuple

EVENT_VERSION = 1

Payload = dict[str, Any]


class EventType(StrEnum):
    # The run
    STATE_ZERO = "STATE_ZERO"  # language, title, plan, prompt, inputs, resources, folder, trusted, from_run, redo
    RUN_CLAIMED = "RUN_CLAIMED"
    RUN_RELEASED = "RUN_RELEASED"  # error, where a fault and not the user stopped the owner
    RUN_WAITING = "RUN_WAITING"  # held: a downstream server is asking, so the owner stays
    RUN_ENDING = "RUN_ENDING"  # state, error; only UNDO calls follow
    RUN_SUCCEEDED = "RUN_SUCCEEDED"  # results
    RUN_FAILED = "RUN_FAILED"  # error
    RUN_CANCELLED = "RUN_CANCELLED"  # error
    WARNING = "WARNING"  # message

    # Its plan
    PLANNER_PROMPT = "PLANNER_PROMPT"  # round, text
    PLANNER_DRAFT = "PLANNER_DRAFT"  # round, aol, reason, diagnostics
    TOKENS_USED = "TOKENS_USED"  # tokens
    PLAN_READY = "PLAN_READY"  # plan, title
    REPLAN_STARTED = "REPLAN_STARTED"  # slot, automatic, reason
    REPLAN_ABANDONED = "REPLAN_ABANDONED"
    PLAN_REVISED = "PLAN_REVISED"  # plan, title, remake
    PLAN_STOPPED = "PLAN_STOPPED"  # frame, error (none for FINISH)
    LIMIT_RAISED = "LIMIT_RAISED"  # frame, unit, ceiling

    # Its files, and what it has from an earlier run
    RESOURCE_TAKEN = "RESOURCE_TAKEN"  # source, stamp, value, files
    FILES_NOTED = "FILES_NOTED"  # files
    INHERITED = "INHERITED"  # as SUCCESS; or doubt, key, idempotency_key; or times

    # Its steps
    ACTION_START = "ACTION_START"  # attempt, tool, arguments, description, key, idempotency_key, remote
    SUB_PLAN_START = "SUB_PLAN_START"  # attempt, plan, arguments
    PROGRESS = "PROGRESS"  # done, total, message
    OBSERVATION = "OBSERVATION"  # attempt, tool, value, files, key, checks, repeatable
    FACT = "FACT"  # slot, value, detail, error, tokens
    SUCCESS = "SUCCESS"  # attempt, tool, value, files, key, checks, undo, reused, inherited, edited
    FAILURE = "FAILURE"  # attempt, kind, code, message, line, repeatable, retry_after, needs_user, key_in_doubt
    IN_DOUBT = "IN_DOUBT"  # attempt, message
    SKIPPED = "SKIPPED"  # value, key, reused
    TIMER_SET = "TIMER_SET"  # slot, until, description, attempt

    # Its questions. Any process may write the last three.
    QUESTION = "QUESTION"  # question_id, slot, kind, message, details, options, human_only, held
    QUESTION_WITHDRAWN = "QUESTION_WITHDRAWN"  # question_id
    ANSWER = "ANSWER"  # question_id, decision, value, feedback, aol, plan, channel
    ANSWER_REFUSED = "ANSWER_REFUSED"  # question_id, channel, message
    CANCEL_REQUESTED = "CANCEL_REQUESTED"  # channel


SIGNALS = frozenset({EventType.ANSWER, EventType.CANCEL_REQUESTED})
FROM_OUTSIDE = SIGNALS | {EventType.ANSWER_REFUSED}
FINAL_EVENTS = {
    "succeeded": EventType.RUN_SUCCEEDED,
    "failed": EventType.RUN_FAILED,
    "cancelled": EventType.RUN_CANCELLED,
}
UNDO_PREFIX = "undo:"


class Entry(NamedTuple):
    """An event as the engine handles it. `seq` is 0 until the store has numbered it."""

    type: str
    step: str | None
    payload: Payload
    time: float
    seq: int = 0
