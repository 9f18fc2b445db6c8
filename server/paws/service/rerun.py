"""`from_run`: giving a new run its own copy of an earlier run's files and finished steps."""

import asyncio
import os
import re
import shutil
from collections.abc import Collection, Sequence
from pathlib import Path

from paws.executor.journal import Journal
from paws.executor.questions import Inbox
from paws.executor.rerun import inherit
from paws.runtime.files import source_stamp
from paws.service.core import Service
from paws.state.payloads import REPLAYED
from paws.state.tables import RunRow
from paws.state.workspace import copy_durably, digest
from paws_schemas.calls import ENGINE_FOLDER
from paws_schemas.errors import StoreError, UsageError
from paws_schemas.events import Entry
from paws_schemas.payloads import FileEntry

_PLAN_FILE = re.compile(r"plan(\.\d+)?\.aol")


async def take_over(service: Service, earlier: RunRow, run_id: str, redo: Sequence[str]) -> list[Entry]:
    """Copy the workspace, and give the events that the new run starts with."""
    if earlier.kind != "run" or earlier.view.due:
        hint = "Wait for it to end, or cancel it." if earlier.kind == "run" else "Give it as plan_id."
        raise UsageError("run_not_ended", f"{earlier.run_id} is not a run that has stopped.", hint)
    old, new = service.home.workspace(earlier.run_id), service.home.workspace(run_id)
    journal = Journal(str(old), Inbox())
    async for page in service.store.pages(earlier.number, old, restore=REPLAYED):
        for event in page:
            journal.replay(event)
    try:
        kept, files = await asyncio.to_thread(_copy, journal, old, new)
    except OSError as error:
        message = f"The workspace of {earlier.run_id} could not be copied: {error}."
        raise StoreError("workspace_not_copied", message, "Check that the disk has room.") from error
    # Had it been pruned meanwhile, steps whose files are gone would be called again unasked.
    await service.store.find(earlier.run_id)
    return inherit(journal, redo, files, kept, earlier.run_id, run_id)


def _copy(journal: Journal, old: Path, new: Path) -> tuple[list[str], dict[str, FileEntry]]:
    """Gives the resources that are kept, and the files as they now are. An edited resource is taken afresh."""
    stale = {
        source: taken["value"]["name"]
        for source, taken in journal.files.resources.items()
        if not (old / taken["value"]["name"]).exists()
        or (os.path.exists(source) and source_stamp(source) != taken["stamp"])
    }

    def left_behind(folder: str, names: list[str]) -> Collection[str]:
        own = [name for name in names if name in (ENGINE_FOLDER, *stale.values()) or _PLAN_FILE.fullmatch(name)]
        return own if Path(folder) == old else ()

    if old.is_dir():
        shutil.copytree(old, new, symlinks=True, ignore=left_behind, copy_function=copy_durably)
    files = {
        path: digest(new, path, entry) for path, (entry, _) in journal.files.made.items() if not path.endswith("/")
    }
    return [source for source in journal.files.resources if source not in stale], files
