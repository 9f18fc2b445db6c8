"""The tasks extension: where a request declares it, starting a run gives a task that the host follows by itself."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

import mcp_types as types
from mcp import MCPError, Method
from mcp.server import Server, ServerRequestContext
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ConfigDict, Field

from paws.fronts.mcp.context import ServerContext
from paws_schemas.errors import PawsError, UsageError

if TYPE_CHECKING:
    from paws.fronts.mcp.elicitation import RunWaiter
    from paws.service.core import Service

EXTENSION = "io.modelcontextprotocol/tasks"
POLL_MILLISECONDS = 1000
FORMS_AT_ONCE = 8

Fields = dict[str, Any]


class TaskParams(types.RequestParams):
    task_id: str
    input_responses: dict[str, Any] = Field(default_factory=dict)


class TaskReply(types.Result):
    model_config = ConfigDict(extra="allow")


def is_declared(ctx: ServerRequestContext[Any]) -> bool:
    capabilities = ctx.session.client_capabilities
    declared = capabilities.extensions if capabilities else None
    return ctx.protocol_version in MODERN_PROTOCOL_VERSIONS and EXTENSION in (declared or ())


async def create_task(service: "Service", run_id: str) -> Fields:
    from paws.service.tasks import new_task_id

    return {"resultType": "task", **await _envelope(service, new_task_id(run_id)), "status": "working"}


def add_task_methods(server: Server[Any], context: ServerContext) -> None:
    def add(name: str, verb: Callable[["RunWaiter", str, TaskParams], Awaitable[Fields]]) -> None:
        async def handle(ctx: ServerRequestContext[Any], params: TaskParams) -> Any:
            from paws.fronts.mcp.elicitation import RunWaiter
            from paws.service.tasks import run_of

            if not is_declared(ctx):
                needed: Fields = {"requiredCapabilities": {"extensions": {EXTENSION: {}}}}
                raise MCPError(types.MISSING_REQUIRED_CLIENT_CAPABILITY, f"{name} needs {EXTENSION}.", needed)
            try:
                waiter = await RunWaiter.of(context, ctx)
                return await verb(waiter, (await waiter.service.store.find(run_of(params.task_id))).run_id, params)
            except PawsError as error:
                code = types.INVALID_PARAMS if isinstance(error, UsageError) else types.INTERNAL_ERROR
                raise MCPError(code, str(error)) from error

        server.add_method(Method(name, TaskParams, TaskReply, name_param="taskId"), handle)

    add("tasks/get", _get)
    add("tasks/update", _update)
    add("tasks/cancel", _cancel)


async def _get(waiter: "RunWaiter", run_id: str, params: TaskParams) -> Fields:
    from paws.fronts.mcp.results import as_result
    from paws.service.presenting import present
    from paws.service.status import await_status
    from paws.service.tasks import store_result, stored_result
    from paws_schemas.replies import ENDED

    service, task_id = waiter.service, params.task_id
    task = await _envelope(service, task_id)
    status = await asyncio.to_thread(stored_result, service.home, task_id)
    if not status:
        status = await await_status(service, run_id, 0)
        if due := waiter.due(status):
            requests = waiter.requests(status, due[:FORMS_AT_ONCE])
            return {**task, "status": "input_required", "inputRequests": {k: _wire(v) for k, v in requests.items()}}
        if status.state == "cancelled":
            return {**task, "status": "cancelled"}
        if status.state not in ENDED:
            run = await service.store.find(run_id)
            held_up = status.error and (service.is_orphan(run) or service.unrecorded_fault(run))
            if not status.questions and not held_up:
                progress = f"{status.progress.done} of {status.progress.total} steps are done."
                return {**task, "status": "working", "statusMessage": progress}
            # This cannot be shown as a form, so end the task and let the agent deal with it.
            status = await waiter.for_the_agent(status)
            await asyncio.to_thread(store_result, service.home, task_id, status)
            status = await asyncio.to_thread(stored_result, service.home, task_id) or status
    result = await as_result(
        service, *await present(service, status, remember=False), structured=waiter.reads_content_too
    )
    result.is_error = status.state == "failed"
    structured = {"structuredContent": result.structured_content} if result.structured_content else {}
    return {**task, "status": "completed", "result": _wire(result) | structured}


async def _update(waiter: "RunWaiter", run_id: str, params: TaskParams) -> Fields:
    replies = {key: types.ElicitResult.model_validate(each) for key, each in params.input_responses.items()}
    await waiter.take(run_id, replies)
    return {}


async def _cancel(waiter: "RunWaiter", run_id: str, params: TaskParams) -> Fields:
    from paws.service.cancel import cancel_workflow
    from paws.service.core import AGENT
    from paws.service.tasks import stored_result

    if not await asyncio.to_thread(stored_result, waiter.service.home, params.task_id):
        await cancel_workflow(waiter.service, run_id, AGENT)
    return {}


async def _envelope(service: "Service", task_id: str) -> Fields:
    from paws.service.status import as_time
    from paws.service.tasks import run_of

    run = await service.store.find(run_of(task_id))
    times = {"createdAt": as_time(run.created), "lastUpdatedAt": as_time(run.view.updated)}
    return {"taskId": task_id, **times, "ttlMs": None, "pollIntervalMs": POLL_MILLISECONDS}


def _wire(model: Any) -> Fields:
    return dict(model.model_dump(by_alias=True, mode="json", exclude_none=True))
