"""A run as the page watches it: its log in brief, its plans as outlines, and whole events on demand."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from paws.executor.journal import Journal
from paws.executor.questions import Inbox
from paws.service.core import Service
from paws.service.outline import outline_of
from paws.service.searching import is_stalled
from paws.service.status import as_time, get_status, read_events
from paws.service.truncation import shorten
from paws.state.stored_plan import StoredPlan
from paws.state.tables import select_events
from paws_aol.inputs import bind_inputs
from paws_schemas.errors import UsageError
from paws_schemas.events import Entry, EventType, Payload

EVENTS_A_BATCH = 10_000
MOST_WHOLE_EVENTS = 200
LONGEST_NOTE = 300
FILES_IN_BRIEF = 4
_BRINGS_A_PLAN = (EventType.STATE_ZERO, EventType.PLAN_READY, EventType.PLAN_REVISED)
_OF_A_STEP = ("attempt", "description", "reused", "unsent", "question_id", "error")
_IN_BRIEF = (*_OF_A_STEP, "prompt", "from_run", "redo", "trigger")


async def news_of(service: Service, run_id: str, after: int) -> Payload:
    """What has happened since event `after`. `stalled`: it should be running, and no process is running it."""
    run = await service.store.find(run_id)
    news: Payload = {"events": [], "stalled": is_stalled(service, run)}
    if run.last_seq > after:
        status = news["status"] = (await get_status(service, run.run_id)).as_json()
        # None newer than the status, or a watcher would take that status for the latest.
        workspace, most = service.home.workspace(run.run_id), min(status["last_event"] - after, EVENTS_A_BATCH)
        entries = await service.store.db.call(select_events, run.number, workspace, after, most)
        news["events"] = [_in_brief(entry) for entry in entries]
    return news


async def whole_events(service: Service, run_id: str, numbers: Sequence[int]) -> list[Payload]:
    run = await service.store.find(run_id)
    return [
        event.model_dump()
        for seq in numbers[:MOST_WHOLE_EVENTS]
        for event in await read_events(service, run, seq - 1, 1, whole=True)
    ]


async def due_undos(service: Service, run_id: str) -> list[Payload]:
    """The calls that cancelling the run now would make, in their order."""
    run = await service.store.find(run_id)
    workspace = service.home.workspace(run.run_id)
    journal = Journal(str(workspace), Inbox())
    async for page in service.store.pages(run.number, workspace, restore=()):
        for event in page:
            journal.replay(event)
    return [
        {**undo, "step": str(address), "tool": f"{undo['extension']}.{undo['tool']}"}
        for _, address, undo, _ in journal.undos.latest_first()
    ]


async def has_planner(service: Service) -> bool:
    from paws.runtime import models

    async with service.setup() as setup:
        return models.has_planner(setup)


def _in_brief(entry: Entry) -> Payload:
    payload = entry.payload
    brief: dict[str, Any] = {name: shorten(payload[name], LONGEST_NOTE) for name in _IN_BRIEF if payload.get(name)}
    if files := [each for each in payload.get("files") or () if each.get("sha256")]:
        brief["files"] = [{"path": each["path"]} for each in files[:FILES_IN_BRIEF]]
    if entry.type in _BRINGS_A_PLAN and payload["plan"]:
        stored = StoredPlan.load(payload["plan"])
        brief |= {"plan": {"aol": stored.aol}, "outline": outline_of(stored.parse()), **_inputs_of(stored)}
    return {"seq": entry.seq, "time": as_time(entry.time), "type": entry.type, "step": entry.step, "payload": brief}


def _inputs_of(stored: StoredPlan) -> Payload:
    """The value that each input really has, and the names of those that nobody gave."""
    plan, values = stored.parse(), dict(stored.inputs)
    with suppress(UsageError):  # a plan that is only stored may still lack a required input
        values = bind_inputs(plan, stored.inputs)
    values |= stored.sources.get("", {})
    return {
        "inputs": {each.name: values.get(each.name) for each in plan.inputs},
        "defaults": [each.name for each in plan.inputs if not each.resource and stored.inputs.get(each.name) is None],
    }
