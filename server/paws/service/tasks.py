"""An errand is one caller's wait for a run, which any process can take up: what MCP calls a task.

Its id holds the run's, so nothing is stored while it follows the run. It ends with the run, or earlier if the caller
itself must act. That ending is stored, since the run goes on and an errand that has ended must stay so.
"""

import re
import secrets
from contextlib import suppress
from pathlib import Path

from paws.config.home import Home
from paws.service.truncation import fit
from paws.state.workspace import engine_folder, write_file
from paws_schemas.errors import StoreError, UsageError
from paws_schemas.replies import RunStatus

_ID = re.compile(r"(run-[\w-]+)\.[0-9a-f]{12}", re.ASCII)


def new_errand(run_id: str) -> str:
    return f"{run_id}.{secrets.token_hex(6)}"


def run_of(errand: str) -> str:
    if found := _ID.fullmatch(errand):
        return found[1]
    raise UsageError("unknown_task", f"There is no task {errand[:100]!r}.", "get_status lists the runs.")


def early_ending(home: Home, errand: str) -> RunStatus | None:
    with suppress(OSError, ValueError):
        return RunStatus.model_validate_json(_file(home, errand).read_bytes())
    return None


def end_early(home: Home, errand: str, status: RunStatus) -> None:
    try:
        write_file(_file(home, errand), RunStatus(**fit(status, home)).model_dump_json().encode())
    except OSError as error:
        hint = "Check that the disk has room. get_status still shows the run."
        raise StoreError("store_unwritable", f"The task's result cannot be stored: {error}.", hint) from error


def _file(home: Home, errand: str) -> Path:
    return engine_folder(home.workspace(run_of(errand))) / f"task-{errand.rpartition('.')[2]}.json"
