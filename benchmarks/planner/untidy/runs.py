"""How many tries a job took, read from PAWS's own log."""

import json
import re
from pathlib import Path
from typing import Any

from paws.service.core import Service
from paws.service.status import read_events
from paws_schemas.replies import Event

ALL_EVENTS = 1_000_000
FAILURES = ("escalation", "in_doubt", "plan")
# The tools that can change the company's data. Opening a page and reading it does not.
ACTING = re.compile(
    r"office\.(?!list_|search_|get_|find_)|db\.(write_query|create_table)|memory\.(create|add|delete)_"
    r"|fs\.(write|edit|move)_|browser\.browser_(click|type|press_key|fill_form|run_code)"
)


async def count_runs(home: Path, calls: list[dict[str, Any]]) -> tuple[int, int]:
    """The tries, and the real runs that only looked. A failure that the model had to answer is another try."""
    replies = [
        call["reply"].partition("\n")[0] for call in calls if call["tool"] == "run_workflow" and not call["is_error"]
    ]
    statuses = [status for status in map(json.loads, replies) if not status.get("dry_run")]
    tries = others = 0
    async with Service.open(home) as service:
        for run_id in {status["run_id"] for status in statuses}:
            events = await read_events(service, await service.store.find(run_id), 0, ALL_EVENTS, whole=True)
            failures = sum(each.type == "QUESTION" and each.payload["kind"] in FAILURES for each in events)
            if any(map(_acts, events)):
                tries += 1 + failures
            elif failures or events[-1].type != "RUN_SUCCEEDED":
                tries += 1
            else:
                others += 1
    return tries, others


def _acts(event: Event) -> bool:
    if event.type != "ACTION_START":
        return False
    tool, arguments = event.payload["tool"], json.dumps(event.payload["arguments"])
    if tool == "browser.browser_evaluate":
        return bool(re.search(r"(?i)submit|click|post", arguments))
    writes_a_file = re.match(r"files\.(write|append|copy|move)|data\.write_", tool) and "company" in arguments
    return bool(writes_a_file or ACTING.match(tool))
