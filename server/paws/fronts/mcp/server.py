"""The MCP server: from a tool call to the service, and back."""

import asyncio
import json
import time
from contextlib import AsyncExitStack, suppress
from typing import TYPE_CHECKING, Any, Self

import mcp_types as types
from mcp.server import Server, ServerRequestContext

from paws.fronts.mcp.arguments import read_arguments
from paws.fronts.mcp.tools import INSTRUCTIONS, MOST_WAIT_SECONDS, TOOLS
from paws.version import VERSION
from paws_schemas.errors import PawsError, UsageError
from paws_schemas.nearest import nearest

if TYPE_CHECKING:
    from paws.service.core import Service
    from paws_schemas.replies import Reply


class Door:
    """The one service behind all connections. A fault in opening it is told to each caller."""

    def __init__(self, *, background: bool) -> None:
        self._background = background
        self._service: Service | None = None
        self._opening = asyncio.Lock()
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        self._reviving = asyncio.create_task(self._revive())
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._reviving
        await self._stack.aclose()

    async def service(self) -> "Service":
        from paws.service.core import Service

        async with self._opening:
            self._service = self._service or await self._stack.enter_async_context(
                Service.open(background=self._background)
            )
        return self._service

    async def _revive(self) -> None:
        with suppress(PawsError):
            await (await self.service()).revive_all()


def build_server(door: Door) -> Server[Any]:
    tools = {tool.name: tool for tool in TOOLS}

    async def list_tools(
        ctx: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(TOOLS))

    async def call_tool(ctx: ServerRequestContext[Any], params: types.CallToolRequestParams) -> types.CallToolResult:
        from paws.service.fitting import fit, fit_error

        try:
            if params.name not in tools:
                raise UsageError(
                    "unknown_tool", f"PAWS has no tool `{params.name[:100]}`.", nearest(params.name, tools)
                )
            tool, service = tools[params.name], await door.service()
            reply = await _answer(service, tool, read_arguments(tool, params.arguments or {}))
            return _result(fit(reply, service.home))
        except PawsError as error:
            return _result(fit_error(error), is_error=True)

    return Server(
        "paws",
        version=VERSION,
        title="PAWS",
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def _answer(service: "Service", tool: types.Tool, arguments: dict[str, Any]) -> "Reply":
    from paws.service import approve, cancel, extensions, plan, run, status
    from paws.service.core import AGENT
    from paws.service.starting import Request

    default = tool.input_schema["properties"].get("wait_seconds", {}).get("default", 0)
    wait = min(arguments.pop("wait_seconds", default), MOST_WAIT_SECONDS)
    deadline, run_id = time.monotonic() + wait, arguments.pop("run_id", "")
    match tool.name:
        case "plan_workflow":
            return await plan.plan_workflow(service, Request(**arguments), wait)
        case "list_extensions":
            return await extensions.list_extensions(service, **arguments)
        case "cancel_workflow":
            return await cancel.cancel_workflow(service, run_id, AGENT)
        case "get_status" if not run_id:
            await service.revive_all()
            return await status.list_runs(service)
        case "run_workflow":
            run_id = await run.start_run(service, Request(**arguments))
        case "approve":
            names = approve.split_ids(arguments.pop("question_id"))
            await approve.approve(service, run_id, names, approve.Answer(**arguments), AGENT)
    return await status.await_status(
        service, run_id, deadline - time.monotonic(), after_event=arguments.get("after_event")
    )


def _result(data: dict[str, Any], *, is_error: bool = False) -> types.CallToolResult:
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=data, is_error=is_error)
