"""What `plan` and `run` share: a caller's request, and recording its state zero."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from paws.config.configuration import timezone_of
from paws.runtime.checking import RunInputs
from paws.runtime.setup import Setup
from paws.runtime.sources import locate
from paws.security.consent import is_link
from paws.security.grants import folder_paths
from paws.service.core import Service
from paws.state.reading import read_event
from paws.state.state_manager import EventLog
from paws.state.stored_plan import StoredPlan
from paws.state.tables import RunRow
from paws_aol.aol_parser import read_plan_file
from paws_common.nesting import refuse_too_deep
from paws_common.text import truncate
from paws_schemas.errors import UsageError
from paws_schemas.events import Entry, EventType
from paws_schemas.payloads import StateZero

TITLE_CHARACTERS = 80
LONGEST_PROMPT = 100_000


@dataclass(frozen=True)
class Request:
    aol: str | bytes | None = None
    prompt: str | None = None
    plan_id: str | None = None
    resources: Sequence[str] = ()
    inputs: Mapping[str, Any] = field(default_factory=dict)
    request_id: str | None = None
    from_run: str | None = None
    redo: Sequence[str] = ()
    again: str | None = None
    """A run whose plan and inputs are taken, and none of its work."""
    trusted: Sequence[str] = ()
    """Files and folders that a person has handed over, and that may therefore be read without asking."""
    dry_run: bool = False
    mock: Mapping[str, Any] | None = None
    """Canned replies, by tool or step. They make it a dry run."""
    file: Path | None = None
    """Where `aol` was read from. Files under its folder may be used without asking."""
    cwd: Path | None = None
    """Set where the caller has the user's shell: paths start here, and the files that it names are trusted."""

    def __post_init__(self) -> None:
        refuse_too_deep(self.inputs, "input")
        refuse_too_deep(self.mock or {}, "reply for")

    @property
    def is_dry(self) -> bool:
        return self.dry_run or self.mock is not None


def read_plan_source(file: Path) -> bytes:
    try:
        return read_plan_file(file)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UsageError(
            "plan_not_found", f"The plan {file} cannot be read: {cause}.", "Give the path of an .aol file."
        ) from error


def inputs_of_request(setup: Setup, request: Request, earlier: RunInputs | None = None) -> RunInputs:
    """What the request gives, over what an earlier plan or run was given."""
    earlier = earlier or RunInputs()
    if len(request.prompt or "") > LONGEST_PROMPT:
        hint = "Put long material in a file, and give that as a resource."
        raise UsageError("prompt_too_long", f"The prompt is longer than {LONGEST_PROMPT:,} characters.", hint)
    folders = setup.config.folders
    bases = [request.cwd] if request.cwd else folder_paths([*folders.read, *folders.write])
    resources = [locate(source, bases) for source in request.resources]
    for source in resources:
        if not is_link(source) and not (os.path.isabs(source) and os.path.exists(source)):
            hint = "Give the whole path of a file or folder, or an http(s) link."
            raise UsageError("missing_resource", f"The resource {source} does not exist.", hint)
    folder = request.file.resolve().parent if request.file else earlier.folder
    # What a person vouched for in a shell does not pass to an agent that builds on their run.
    trusted = [*([str(folder)] if request.file else []), *([*earlier.trusted, *resources] if request.cwd else [])]
    trusted += request.trusted
    return RunInputs(
        folder=folder,
        prompt=setup.masker.text(request.prompt or earlier.prompt),
        inputs={**earlier.inputs, **setup.masker.value(dict(request.inputs))},
        resources=resources or earlier.resources,
        trusted=[each for each in dict.fromkeys(trusted) if not is_link(each)],
        sub_plans={} if request.file else earlier.sub_plans,
        taken=() if request.again else earlier.taken,
        by_planner=earlier.by_planner and request.aol is None,
    )


def state_zero(
    service: Service,
    run_id: str,
    given: RunInputs,
    plan: StoredPlan | None,
    title: str | None,
) -> StateZero:
    title = " ".join((title or given.prompt or "Untitled").split())
    return {
        "language": given.language,
        "title": truncate(title, TITLE_CHARACTERS - 1),
        "plan": plan.dump() if plan else None,
        "prompt": given.prompt,
        "inputs": dict(given.inputs),
        "resources": list(given.resources),
        "folder": str(given.folder) if given.folder else None,
        "trusted": list(given.trusted),
        "workspace": str(service.home.workspace(run_id)),
    }


async def launch(
    service: Service,
    setup: Setup,
    run_id: str,
    zero: StateZero,
    *,
    kind: str = "run",
    events: Sequence[Entry] = (),
    request: tuple[str, str] | None = None,
    replaces: RunRow | None = None,
) -> EventLog:
    zero.setdefault("timezone", timezone_of(setup.config))
    owner, pool = (
        (None, setup.pool) if service.hands_over(stateful="stateful" in zero) else (service.runner.owner.token, None)
    )
    log = await service.store.initialize_state(
        run_id, zero, kind=kind, inherited=events, owner=owner, pool=pool, request=request, replaces=replaces
    )
    if log.owner:
        service.runner.start(log, setup)
    else:
        if "stateful" in zero:
            await setup.close_unused()
        await service.revive(await service.store.find(log.run_id))
    return log


async def event_of(service: Service, run: RunRow, seq: int) -> Entry:
    return await service.store.db.call(read_event, run.number, service.home.workspace(run.run_id), seq)


async def zero_of(service: Service, run: RunRow) -> StateZero:
    return EventType.STATE_ZERO.read(await event_of(service, run, 1))


async def current_plan(service: Service, run: RunRow) -> StoredPlan | None:
    plan = EventType.PLAN_READY.read(await event_of(service, run, run.view.plan_seq))["plan"]
    return StoredPlan.load(plan) if plan else None


async def stored_inputs(service: Service, run: RunRow, **more: Any) -> RunInputs:
    """What a stored plan or run was given, with the sub-plans and resources that it has by now."""
    plan = await current_plan(service, run)
    if plan:
        taken = plan.all_sources() if run.kind == "run" else ()
        more = {"sub_plans": plan.sub_plans, "taken": taken, "by_planner": plan.by_planner} | more
    return RunInputs.of(await zero_of(service, run), **more)
