"""The verb `run`: check a request and start its run."""

import asyncio
import shutil
from dataclasses import replace
from pathlib import Path

from paws.executor.fingerprints import hash_of, short_hash
from paws.runtime.checking import RunInputs, check_text
from paws.runtime.sessions import uses_a_session
from paws.runtime.setup import Setup
from paws.runtime.sources import listed, named_by_caller
from paws.service.core import Service, new_id
from paws.service.dry_runs import check_mock, listed_effects
from paws.service.plan import find_plan, read_plan
from paws.service.rerun import prepare_rerun
from paws.service.starting import Request, current_plan, inputs_of_request, launch, state_zero, stored_inputs
from paws.state.reading import read_by_request
from paws.state.stored_plan import StoredPlan
from paws.state.tables import RunRow
from paws.state.writing import MOVED_ON
from paws_aol.plan import WorkflowPlan
from paws_schemas.diagnostics import PlanError
from paws_schemas.errors import StoreError, UsageError
from paws_schemas.events import EventType


async def start_run(service: Service, request: Request) -> str:
    """Gives the run's id. An invalid plan raises PlanError, and no run is made."""
    try:
        return await _start(service, request)
    except StoreError as error:
        if error.code != MOVED_ON:
            raise
    # The waiting run that it was to take over has been answered, or taken over by another.
    return await _start(service, request)


async def _start(service: Service, request: Request) -> str:
    _refuse_contradictions(request)
    content = _content_hash(request)
    if request.request_id and (earlier := await _earlier_request(service, request.request_id, content)):
        return earlier
    async with service.setup() as setup:
        source = await _source_row(service, request)
        before = await stored_inputs(service, source) if source else None
        given = inputs_of_request(setup, request, before)
        aol = request.aol
        if source and aol is None and not request.prompt:
            aol = await _text_of(service, source)
        plan = stored = None
        if aol is not None:
            given, plan, stored = await check_request(setup, request, aol, given)
            check_mock(request.mock or {}, plan)
        run_id = new_id("run")
        title = (plan.title if plan else None) or (request.file.stem if request.file else None)
        title = title or (source.view.title if source and not request.prompt else None)
        zero = state_zero(service, run_id, given, stored, title) | {
            "from_run": request.from_run,
            "redo": list(request.redo),
        }
        events = [EventType.WARNING({"message": each}).entry() for each in setup.warnings]
        events += await listed_effects(service, request, source, run_id)
        if source and source.view.dry_run and source.view.folders and request.aol is None and not request.prompt:
            # A dry run and the run that makes it real are one job to the person who allowed these.
            granted = EventType.ACCESS_GRANTED({"folders": source.view.folders, "subjects": [], "extensions": []})
            events.append(granted.entry())
        if request.is_dry:
            zero |= {"dry_run": True, "mock": setup.masker.value(dict(request.mock or {}))}
        if plan and await uses_a_session(setup, plan):
            zero["stateful"] = True
        identity = (request.request_id, content) if request.request_id else None
        recorded = replaces = None
        try:
            if request.from_run:
                parent = await service.store.find(request.from_run)
                rerun = await prepare_rerun(service, parent, run_id, request.redo, dry=request.is_dry)
                zero |= {"family": parent.family, "family_read": rerun.family_read}
                events, replaces = events + rerun.events, rerun.replaces
            recorded = run_id  # from here on it may be in the store, whatever becomes of this call
            starting = launch(service, setup, run_id, zero, events=events, request=identity, replaces=replaces)
            recorded = (await asyncio.shield(starting)).run_id
        finally:
            if recorded != run_id:
                await asyncio.to_thread(shutil.rmtree, service.home.workspace(run_id), ignore_errors=True)
    if request.request_id and recorded != run_id:
        await _earlier_request(service, request.request_id, content)
    return recorded


def _refuse_contradictions(request: Request) -> None:
    ways = [name for name in ("plan_id", "aol", "prompt", "again") if getattr(request, name) is not None]
    if len(ways) > 1:
        raise UsageError("bad_request", f"Both {ways[0]} and {ways[1]} were given.", "Give only one of them.")
    if not ways and not request.from_run:
        raise UsageError("bad_request", "There is nothing to run.", "Give one of plan_id, aol, prompt and from_run.")
    if request.redo and not request.from_run:
        raise UsageError("bad_request", "`redo` names steps of an earlier run.", "Give that run as from_run.")


def _content_hash(request: Request) -> str:
    if not request.request_id:
        return ""
    aol = request.aol.decode(errors="surrogateescape") if isinstance(request.aol, bytes) else request.aol
    parts = [
        request.plan_id or request.again,
        request.prompt,
        request.from_run,
        [*request.redo],
        [*request.resources],
        {**request.inputs},
    ]
    return hash_of([short_hash(aol or ""), *parts, *([{**(request.mock or {})}] if request.is_dry else [])])


async def _earlier_request(service: Service, request_id: str, content: str) -> str | None:
    for run in await service.store.db.call(read_by_request, request_id):
        if run.request_hash != content:
            message = (
                f"The request_id {request_id!r} belongs to run {run.run_id}, which was asked to do something else."
            )
            raise UsageError("request_id_reused", message, "Give each different request an id of its own.")
        return run.run_id
    return None


async def _source_row(service: Service, request: Request) -> RunRow | None:
    """The stored plan or run that the request builds on."""
    if request.plan_id:
        return await find_plan(service, request.plan_id)
    run_id = request.from_run or request.again
    return await service.store.find(run_id) if run_id else None


async def _text_of(service: Service, source: RunRow) -> str:
    if plan := await current_plan(service, source):
        return plan.aol
    if source.kind != "plan":
        raise UsageError("plan_not_ready", f"Run {source.run_id} never had a plan.", "Give aol or a prompt with it.")
    reply = await read_plan(service, source)
    raise UsageError("plan_not_ready", f"{source.run_id} has no plan to run: it is {reply.status}.", reply.next)


async def check_request(
    setup: Setup, request: Request, aol: str | bytes, given: RunInputs
) -> tuple[RunInputs, WorkflowPlan, StoredPlan]:
    checked = await check_text(setup, aol, replace(given, strict_inputs=request.inputs.keys()))
    if checked.plan and request.cwd and (named := named_by_caller(checked.plan, request.inputs, request.cwd)):
        trusted = [each for source in named.values() for each in listed(source) if Path(each).is_absolute()]
        given = replace(given, inputs={**given.inputs, **named}, trusted=[*given.trusted, *trusted])
        checked = await check_text(setup, aol, replace(given, strict_inputs=request.inputs.keys()))
    if not checked.plan or not checked.stored:
        raise PlanError(checked.diagnostics, str(request.file or "plan"))
    return given, checked.plan, checked.stored
