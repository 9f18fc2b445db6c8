"""The executor's files port, over the run's workspace."""

import asyncio
import hashlib
import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from paws.runtime.setup import Setup
from paws.security.consent import is_link
from paws.security.grants import check_workspace, folder_paths
from paws.security.resources import take_resource
from paws.state.stored_plan import StoredPlan
from paws.state.workspace import digest, digest_folder, write_file
from paws_aol.plan import WorkflowPlan
from paws_common.places import Places
from paws_schemas.errors import PawsError
from paws_schemas.facts import Fact, FileQuery
from paws_schemas.payloads import FileEntry, Resource

PARSED_IN_A_THREAD_CHARACTERS = 20_000


def places_of(setup: Setup, workspace: Path) -> Places:
    """What PAWS itself may open for a run: its workspace, and every folder that is granted to anything."""
    check_workspace(workspace)
    grants = [setup.config.folders, *(server.folders for server in setup.config.mcp_servers.values())]
    readable = folder_paths([folder for grant in grants for folder in (*grant.read, *grant.write)])
    return Places(workspace, readable, closed=setup.home.root)


def plan_file_name(revision: int) -> str:
    return f"plan.{revision + 1}.aol" if revision else "plan.aol"


def source_stamp(source: str) -> str:
    """Changes when a resource is edited. A link is taken to stay the same."""
    if is_link(source):
        return ""
    top, facts = Path(source), []
    for path in sorted(top.rglob("*")) if top.is_dir() else [top]:
        with suppress(OSError):
            found = path.stat()
            facts.append((str(path), found.st_size, found.st_mtime_ns))
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


class RunFiles:
    """One run's workspace: its resources, and facts about its files."""

    def __init__(self, setup: Setup, workspace: Path) -> None:
        self._setup, self._workspace = setup, workspace

    @cached_property
    def places(self) -> Places:
        return places_of(self._setup, self._workspace)

    async def inspect(self, query: FileQuery) -> Fact:
        return await asyncio.to_thread(self._inspect, query)

    def _inspect(self, query: FileQuery) -> Fact:
        from paws.runtime.file_facts import inspect_file

        mask = self._setup.masker.text
        try:
            fact = inspect_file(query, self.places.readable(query.path))
        except PawsError as error:
            return Fact(error=mask(str(error)))
        return Fact(fact.value, mask(fact.detail), mask(fact.error))

    async def digest(self, paths: Mapping[str, FileEntry | None]) -> list[FileEntry]:
        return await asyncio.to_thread(lambda: [digest(self._workspace, path, known) for path, known in paths.items()])

    async def take(self, source: str, trusted: Collection[str], consented: Collection[str]) -> Resource:
        setup, workspace = self._setup, self._workspace
        value = await take_resource(
            source,
            workspace=workspace,
            config=setup.config,
            home=setup.home,
            trusted=[Path(path) for path in trusted],
            consented=consented,
        )
        describe = digest_folder if os.path.isdir(value["path"]) else digest
        entry = await asyncio.to_thread(describe, workspace, value["name"])
        stamp = await asyncio.to_thread(source_stamp, source)
        return {"source": source, "stamp": stamp, "value": value, "files": [entry]}

    async def open_plan(self, plan: StoredPlan, revision: int) -> WorkflowPlan:
        keep_plan(self._workspace, plan, revision)
        return await asyncio.to_thread(plan.parse) if len(plan.aol) > PARSED_IN_A_THREAD_CHARACTERS else plan.parse()


def keep_plan(workspace: Path, plan: StoredPlan, revision: int = 0) -> None:
    """A copy for people. The log has the plan itself, so a run does not depend on this one."""
    path = workspace / plan_file_name(revision)
    with suppress(OSError):
        workspace.mkdir(exist_ok=True)
        if not path.exists():
            write_file(path, plan.aol.encode(errors="replace"), durable=False)
