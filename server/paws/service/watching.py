"""A run as the page watches it: its log in brief, its plans as outlines, and whole events on demand."""

from collections.abc import Sequence
from typing import Any

from paws.service.core import Service
from paws.service.outline import outline_of
from paws.service.status import get_status, read_events
from paws.service.truncation import shorten
from paws.state.stored_plan import StoredPlan
from paws.state.tables import select_events
from paws_schemas.events import Entry, EventType, Payload

EVENTS_A_BATCH = 10_000
MOST_WHOLE_EVENTS = 200
LARGEST_VALUE = 200_000
LONGEST_NOTE = 300
FILES_IN_BRIEF = 4
_BRINGS_A_PLAN = (EventType.STATE_ZERO, EventType.PLAN_READY, EventType.PLAN_REVISED)
_IN_BRIEF = ("attempt", "description", "reused", "question_id", "error", "from_run", "prompt")


async def news_of(service: Service, run_id: str, after: int) -> Payload:
    """What has happened since event `after`. `stalled`: it should be running, and no process is running it."""
    run = await service.store.find(run_id)
    news: Payload = {"events": [], "stalled": service.is_orphan(run)}
    if run.last_seq > after:
        status = news["status"] = (await get_status(service, run.run_id)).as_json()
        status["results"] = {name: shorten(value, LARGEST_VALUE) for name, value in status["results"].items()}
        # None newer than the status, or a watcher would take that status for the latest.
        workspace, most = service.home.workspace(run.run_id), min(status["last_event"] - after, EVENTS_A_BATCH)
        entries = await service.store.db.call(select_events, run.number, workspace, after, most)
        news["events"] = [_in_brief(entry) for entry in entries]
    return news


async def whole_events(service: Service, run_id: str, numbers: Sequence[int]) -> list[Payload]:
    run = await service.store.find(run_id)
    return [
        {**event.model_dump(), "payload": {name: shorten(each, LARGEST_VALUE) for name, each in event.payload.items()}}
        for seq in numbers[:MOST_WHOLE_EVENTS]
        for event in await read_events(service, run, seq - 1, 1, whole=True)
    ]


def _in_brief(entry: Entry) -> Payload:
    payload = entry.payload
    brief: dict[str, Any] = {name: shorten(payload[name], LONGEST_NOTE) for name in _IN_BRIEF if payload.get(name)}
    if files := [each for each in payload.get("files") or () if each.get("sha256")]:
        brief["files"] = [{"path": each["path"]} for each in files[:FILES_IN_BRIEF]]
    if entry.type in _BRINGS_A_PLAN and payload["plan"]:
        brief["plan"] = {"aol": payload["plan"]["aol"]}
        brief["outline"] = outline_of(StoredPlan.load(payload["plan"]).parse())
    return {"seq": entry.seq, "type": entry.type, "step": entry.step, "payload": brief}
