"""`from_run`: giving a new run what its family has done, and the files that the earlier run started with."""

import asyncio
import os
from collections.abc import Sequence
from dataclasses import dataclass

from paws.executor.family import Relative
from paws.executor.fingerprints import replaced
from paws.executor.rerun import Heritage, inherit, undo_duties
from paws.runtime.files import source_stamp
from paws.service.core import Service
from paws.service.starting import zero_of
from paws.state.reading import read_family
from paws.state.tables import RunRow
from paws.state.versions import Versions
from paws_schemas.addresses import Address
from paws_schemas.errors import StoreError, UsageError
from paws_schemas.events import Entry, EventType
from paws_schemas.payloads import FileEntry, Resource


@dataclass(frozen=True, slots=True)
class Rerun:
    events: list[Entry]
    family_read: dict[str, int]
    """How far each relative's log went into `events`."""
    replaces: RunRow | None
    """The waiting run that it takes over."""


async def prepare_rerun(service: Service, earlier: RunRow, run_id: str, redo: Sequence[str], *, dry: bool) -> Rerun:
    """Fill the new workspace, and give the events that the new run starts with."""
    _refuse_unless_stopped(earlier)
    workspace = service.home.workspace(run_id)
    source, waiting = await _read(service, earlier), None if dry else await _waiting_run(service, earlier)
    family = await service.store.db.call(read_family, earlier.family)
    # One that is still going is caught up with later, when it is between two calls.
    stopped = [run for run in family if run.run_id != earlier.run_id and (dry or not run.view.due)]
    others = [await _read(service, run) for run in stopped]
    duties: list[Entry] = []
    for relative in (source, *others):
        if waiting and relative.run_id == waiting.run_id:
            if relative.journal.ending:
                hint = "Answer its question, or cancel it."
                raise UsageError("run_not_ended", f"{waiting.run_id} is in the middle of undoing its steps.", hint)
            duties = list(undo_duties(relative, str(workspace)))

    def fill() -> list[Entry]:
        old, new = Versions(service.home.workspace(earlier.run_id)), Versions(workspace)
        workspace.mkdir(parents=True, exist_ok=True)
        deleted = _note_edits(source, old)
        resources = _bring_files(source, old, new)
        heritage = inherit(source, others, redo, deleted, str(workspace))
        _bring_versions(heritage, service, new)
        return [*(EventType.RESOURCE_TAKEN(each).entry() for each in resources), *heritage.events, *duties]

    try:
        events = await asyncio.to_thread(fill)
    except OSError as error:
        message = f"The workspace of {earlier.run_id} could not be copied: {error}."
        raise StoreError("workspace_not_copied", message, "Check that the disk has room.") from error
    # Had it been pruned meanwhile, steps whose files are gone would be called again unasked.
    await service.store.find(earlier.run_id)
    return Rerun(events, {each.run_id: each.read_to for each in (source, *others)}, waiting)


def _refuse_unless_stopped(run: RunRow) -> None:
    if run.kind != "run" or not (run.view.ended or run.view.is_idle):
        hint = "Wait for it to end, or cancel it." if run.kind == "run" else "Give it as plan_id."
        raise UsageError("run_not_ended", f"{run.run_id} is not a run that has stopped.", hint)


async def _waiting_run(service: Service, run: RunRow) -> RunRow | None:
    """A dry run left its source as it was, so making it real takes that source over."""
    while run.view.dry_run and (before := (await zero_of(service, run)).get("from_run")):
        try:
            run = await service.store.find(before)
        except UsageError:
            return None
    return run if run.view.is_idle and not run.view.dry_run else None


async def _read(service: Service, run: RunRow) -> Relative:
    workspace = service.home.workspace(run.run_id)
    relative = Relative(run.run_id, run.number, str(workspace), run.view.state)
    async for page in service.store.pages(run.number, workspace):
        for event in page:
            relative.replay(event)
    return relative


def _note_edits(source: Relative, old: Versions) -> set[str]:
    """A file that somebody has edited is used as it is now. Gives those that were deleted."""
    files, busy = source.journal.files, source.journal.files_in_use()
    expected = [
        entry for path, (entry, maker) in files.made.items() if maker and path not in busy and not path.endswith("/")
    ]
    changed = [
        now
        for entry in expected
        if entry["sha256"] and (now := old.describe(entry["path"], entry))["sha256"] != entry["sha256"]
    ]
    files.apply(EventType.FILES_NOTED, Address(), {"files": [entry for entry in changed if entry["sha256"]]})
    return {entry["path"] for entry in changed if not entry["sha256"]}


def _bring_files(source: Relative, old: Versions, new: Versions) -> list[Resource]:
    """All that no step made. What steps made comes as each is reused, and an edited resource is taken afresh."""
    files = source.journal.files
    changed = files.changed_by_steps() | source.journal.files_in_use(only_local=True) - files.made.keys()
    kept: dict[str, tuple[Resource, list[FileEntry]]] = {}
    for origin, taken in files.resources.items():
        name = taken["value"]["name"]
        members = old.members(taken["files"][0])
        new.remember(members or ())
        spoilt = old.spoilt(taken["files"][0], changed)
        edited = os.path.exists(origin) and source_stamp(origin) != taken["stamp"]
        for member in (members or ()) if edited else (spoilt or ()):
            new.fetch(member, old, link=True)
        if not edited and spoilt is not None and (spoilt or (old.workspace / name).exists()):
            kept[name] = (taken, spoilt)
    stale = {taken["value"]["name"] for taken in files.resources.values()} - kept.keys()
    folders = {path[: end + 1] for path in changed for end, letter in enumerate(path) if letter == "/"}
    for path in old.walk("") if old.workspace.is_dir() else ():
        top, inside, _ = path.partition("/")
        if top not in stale and path not in changed and path not in folders:
            new.bring(old, path, link=bool(inside) and top in kept)
    resources = []
    for name, (taken, spoilt) in kept.items():
        for member in spoilt:
            new.restore(member)
        moved: Resource = replaced(taken, source.workspace, str(new.workspace))
        resources.append(moved | {"files": [new.keep_resource(name)]})
    return resources


def _bring_versions(heritage: Heritage, service: Service, new: Versions) -> None:
    stores: dict[str, Versions] = {}
    for relative, outcome in heritage.outcomes:
        for entry in outcome.get("files", ()):
            if (folder := service.home.workspace(relative.run_id)).is_dir():
                other = stores.setdefault(relative.run_id, Versions(folder))
                new.fetch(entry, other, link=relative.state != "running")
