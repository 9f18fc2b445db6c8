"""From a tool call to the service, and back."""

import asyncio
import time
from typing import Any

import mcp_types as types
from mcp.server import HandlerResult, ServerRequestContext

from paws.fronts.mcp import tasks
from paws.fronts.mcp.arguments import read_arguments, read_inputs
from paws.fronts.mcp.context import ServerContext
from paws.fronts.mcp.elicitation import Outcome, RunWaiter
from paws.fronts.mcp.results import as_error, as_result
from paws.fronts.mcp.tools import MOST_WAIT_SECONDS, OWN_TOOLS, RUN_CONTROLS
from paws.service import approve, cancel, extensions, plan, run, status, trying
from paws.service.advice import with_refusals
from paws.service.core import AGENT
from paws.service.pictures import Picture
from paws.service.presenting import present
from paws.service.saved import describe_saved, find_saved
from paws.service.starting import Request, read_plan_source
from paws.service.viewing import view_file
from paws_schemas.calls import IDEMPOTENCY_KEY_META
from paws_schemas.errors import PawsError, UsageError
from paws_schemas.nearest import nearest
from paws_schemas.replies import Reply, RunStatus


async def answer_call(
    context: ServerContext, ctx: ServerRequestContext[Any], params: types.CallToolRequestParams
) -> HandlerResult:
    try:
        waiter = await RunWaiter.of(context, ctx)
        reply = await _answer(context, waiter, params, time.monotonic())
        if not isinstance(reply, Reply):
            return reply
        pictures: list[Picture] = []
        if isinstance(reply, RunStatus) and not waiter.is_paws:
            reply, pictures = await present(waiter.service, reply, watching=reply.events is not None)
        return await as_result(waiter.service, reply, pictures, structured=waiter.reads_content_too)
    except PawsError as error:
        return as_error(error)


async def _answer(
    context: ServerContext, waiter: RunWaiter, params: types.CallToolRequestParams, started: float
) -> Reply | HandlerResult:
    service, given = waiter.service, params.arguments or {}
    if params.name in OWN_TOOLS:
        tool = OWN_TOOLS[params.name]
        arguments = read_arguments(tool, given)
    else:
        tool, arguments = OWN_TOOLS["run_workflow"], await asyncio.to_thread(_as_a_run, context, params.name, given)
    default = tool.input_schema["properties"].get("wait_seconds", {}).get("default", 0)
    wait = min(arguments.pop("wait_seconds", default), MOST_WAIT_SECONDS)
    deadline, run_id = started + wait, arguments.pop("run_id", "")
    if tool.name == "schedule_workflow":
        from paws.fronts.mcp.scheduling import schedule_workflow

        return await schedule_workflow(waiter, params, arguments, run_id, deadline)
    if params.request_state:
        return await waiter.resume(params.request_state, params.input_responses or {}, deadline)
    match tool.name:
        case "plan_workflow":
            language = arguments.pop("language", True)
            return await plan.plan_workflow(service, Request(**arguments), wait, language=language)
        case "try_tool":
            return await trying.try_tool(service, **arguments)
        case "list_extensions":
            return await extensions.list_extensions(service, **arguments)
        case "cancel_workflow":
            return await cancel.cancel_workflow(service, run_id, AGENT)
        case "get_status" if not run_id:
            await service.revive_all()
            return await status.list_runs(service)
        case "get_status" if "after_effect" in arguments:
            after = arguments.pop("after_effect")
            return await status.turn_to_effects(
                service, await status.await_status(service, run_id, wait, **arguments), after
            )
        case "get_status" if "after_event" in arguments:
            # Whoever reads the log is only watching, as the run view does, and is not asked anything.
            return await status.await_status(
                service, run_id, wait, after_event=arguments["after_event"], on_change=waiter.report
            )
        case "run_workflow":
            # Another PAWS sends a call again with the same key, and must get the same run.
            if isinstance(key := (waiter.ctx.meta or {}).get(IDEMPOTENCY_KEY_META), str) and key:
                arguments.setdefault("request_id", key)
            run_id = await run.start_run(service, Request(**arguments))
            if tasks.is_declared(waiter.ctx):
                return await tasks.create_task(service, run_id)
        case "view_file":
            # With no structured content, which some hosts would pass on in place of the picture.
            view, pictures = await view_file(service, run_id=run_id, **arguments)
            return await as_result(service, view, pictures, structured=False)
        case "approve":
            return await _approve(waiter, run_id, arguments, deadline)
    return await waiter.wait(run_id, deadline)


async def _approve(waiter: RunWaiter, run_id: str, arguments: dict[str, Any], deadline: float) -> Outcome:
    if "answers" in arguments:
        if others := [name for name in arguments if name != "answers"]:
            hint = 'Put each decision inside it, as in {"q1": {"decision": "retry", "feedback": "Shorter."}}.'
            raise UsageError("bad_request", f"`answers` does not go with `{others[0]}`.", hint)
        refused = await approve.answer_each(waiter.service, run_id, arguments["answers"], AGENT)
        outcome = await waiter.wait(run_id, deadline)
        return with_refusals(outcome, refused) if isinstance(outcome, RunStatus) else outcome
    if missing := [name for name in ("question_id", "decision") if name not in arguments]:
        raise UsageError("missing_argument", f"approve needs {', '.join(missing)}.", "Or give `answers`.")
    names = approve.split_ids(arguments.pop("question_id"))
    try:
        await approve.approve(waiter.service, run_id, names, approve.Answer(**arguments), AGENT)
    except UsageError as error:
        if error.code == "human_only" and (asked := await waiter.ask_a_person(run_id, names, deadline)):
            return asked
        raise
    return await waiter.wait(run_id, deadline)


def _as_a_run(context: ServerContext, name: str, given: dict[str, Any]) -> dict[str, Any]:
    """A saved workflow's call, as run_workflow's arguments. A broken one is run too, for its diagnostics."""
    files = find_saved(context.home, OWN_TOOLS)
    if name not in files:
        hint = nearest(name, [*OWN_TOOLS, *files]) or "List the tools again."
        raise UsageError("unknown_tool", f"PAWS has no tool `{name[:100]}`.", hint)
    saved = describe_saved(context.home, OWN_TOOLS).get(name)
    declared = saved.properties if saved else {}
    controls = {key: value for key, value in given.items() if key in RUN_CONTROLS and key not in declared}
    inputs = read_inputs(declared, {key: value for key, value in given.items() if key not in controls})
    arguments = read_arguments(OWN_TOOLS["run_workflow"], controls)
    return {**arguments, "aol": read_plan_source(files[name]), "file": files[name], "inputs": inputs}
