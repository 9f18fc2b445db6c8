"""MCP tasks. A task is one caller's wait for a run, and any process can answer for it.

Its id contains the run's id, so nothing is stored while it follows the run. A task ends with the run, or earlier if the
caller has to act. That early result is stored, because the run goes on and a task that has ended must not change.
"""

import re
import secrets
from contextlib import suppress
from pathlib import Path

from paws.config.home import Home
from paws.service.truncation import truncate_reply
from paws.state.workspace import engine_folder, write_file
from paws_schemas.errors import StoreError, UsageError
from paws_schemas.replies import RunStatus

_ID = re.compile(r"(run-[\w-]+)\.[0-9a-f]{12}", re.ASCII)


def new_task_id(run_id: str) -> str:
    return f"{run_id}.{secrets.token_hex(6)}"


def run_of(task_id: str) -> str:
    if found := _ID.fullmatch(task_id):
        return found[1]
    raise UsageError("unknown_task", f"There is no task {task_id[:100]!r}.", "get_status lists the runs.")


def stored_result(home: Home, task_id: str) -> RunStatus | None:
    with suppress(OSError, ValueError):
        return RunStatus.model_validate_json(_file(home, task_id).read_bytes())
    return None


def store_result(home: Home, task_id: str, status: RunStatus) -> None:
    try:
        write_file(_file(home, task_id), RunStatus(**truncate_reply(status, home)).model_dump_json().encode())
    except OSError as error:
        hint = "Check that the disk has room. get_status still shows the run."
        raise StoreError("store_unwritable", f"The task's result cannot be stored: {error}.", hint) from error


def _file(home: Home, task_id: str) -> Path:
    return engine_folder(home.workspace(run_of(task_id))) / f"task-{task_id.rpartition('.')[2]}.json"
