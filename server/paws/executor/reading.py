"""READ AS in a step. The outcome keeps the reply beside the value, so another clause can read it without a new call."""

import asyncio
from collections.abc import Mapping
from functools import partial

from paws.executor.escalation import text_of
from paws.executor.step_context import StepContext
from paws.validator.embedded_data import Misread
from paws.validator.read_as import read_as
from paws_aol.plan import ReadAs
from paws_aol.unparse import show_value
from paws_schemas.payloads import Outcome

_SMALL_CHARACTERS = 100_000
_FOR_A_PLAN = {
    "list": '\nIf it says in words that there is nothing, write `READ AS list, EMPTY IF "those words"`.',
    "text": "\nFor all of its text, write `READ AS reply` and take `.text`.",
}
_FOR_A_PERSON = {"list": '\nWrite it like ["a", "b"].', "record": '\nWrite it like {"name": "value"}.'}


def as_received(outcome: Outcome) -> Outcome:
    """With the value that the step would have without READ AS."""
    raw = outcome.get("reply")
    if raw is None or "value" not in raw:
        return outcome
    raw = raw.copy()
    return outcome | Outcome(value=raw.pop("value"), reply=raw)


async def read(
    ctx: StepContext, clause: ReadAs | None, outcome: Outcome, hints: Mapping[str, str] = _FOR_A_PLAN
) -> Outcome:
    """Raises Misread. The outcome may have been read before, by any clause."""
    outcome = as_received(outcome)
    if clause is None:
        return outcome
    value, raw = outcome["value"], outcome.get("reply", {})
    phrases = [await text_of(ctx, f"empty if {index}", words) for index, words in enumerate(clause.empty_if)]
    reading = partial(read_as, clause.kind, value, raw, phrases)
    is_large = sum(map(len, [value] if isinstance(value, str) else raw.get("texts", ()))) > _SMALL_CHARACTERS
    try:
        found = await asyncio.to_thread(reading) if is_large else reading()
    except Misread as error:
        raise Misread(f"{error}{hints.get(clause.kind, '')}") from None
    return outcome if found is value else outcome | {"value": found, "reply": raw | {"value": value}}


async def read_answer(ctx: StepContext, clause: ReadAs | None, outcome: Outcome) -> Outcome:
    """As `read`, for what a person gave. A reply with no content is an empty list, but a missing answer is not."""
    if clause and outcome.get("value") is None:
        raise Misread("No value was given.")
    return await read(ctx, clause, outcome, _FOR_A_PERSON)


def signature(clause: ReadAs | None) -> list[str]:
    return ["READ AS", clause.kind, *map(show_value, clause.empty_if)] if clause else []
