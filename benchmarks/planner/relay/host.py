"""The relay's background process: `python -m benchmarks.planner.relay.host HOME [--direct]`."""

import asyncio
import base64
import json
import mimetypes
import os
import secrets
import sys
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any

import mcp_types as types
from mcp import Client, MCPError, StdioServerParameters

from benchmarks.planner.relay.link import Relay
from paws.config.configuration import load_config
from paws.config.home import Home
from paws_common.places import write_atomically

IDLE_SECONDS = 1800  # for a next command, so that a forgotten session ends by itself
CALL_SECONDS = 300
LARGEST_REQUEST = 50_000_000


class Host:
    def __init__(self, relay: Relay, clients: dict[str, Client]) -> None:
        """`clients` are by the prefix of their tools' names."""
        self._relay, self._clients = relay, clients

    async def list_tools(self, wanted: str) -> dict[str, Any]:
        lines = []
        for prefix, client in self._clients.items():
            tools = [tool for tool in await _all_tools(client) if f"{prefix}{tool.name}".startswith(wanted)]
            lines += [client.instructions] if tools and client.instructions else []
            for tool in tools:
                shown = {"name": prefix + tool.name, "description": tool.description, "arguments": tool.input_schema}
                lines.append(_compact(shown))
        return self._record(None, {}, "\n".join(lines), is_error=False)

    async def call(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        prefix = next((prefix for prefix in self._clients if name.startswith(prefix)), None)
        if prefix is None:
            return self._record(name, arguments, f"A name starts with one of: {' '.join(self._clients)}", is_error=True)
        try:
            result = await self._clients[prefix].call_tool(
                name.removeprefix(prefix), arguments, read_timeout_seconds=CALL_SECONDS
            )
        except (MCPError, RuntimeError) as error:
            return self._record(name, arguments, f"The call failed: {error}", is_error=True)
        text = "\n".join(map(self._show, result.content)) or _compact(result.structured_content)
        return self._record(name, arguments, text, is_error=bool(result.is_error))

    def _show(self, block: types.ContentBlock) -> str:
        if isinstance(block, types.TextContent):
            return block.text
        if isinstance(block, types.ImageContent | types.AudioContent):
            suffix = mimetypes.guess_extension(block.mime_type) or ""
            path = self._relay.folder / f"{block.type}-{secrets.token_hex(4)}{suffix}"
            path.write_bytes(base64.b64decode(block.data))
            return f"[{block.type} saved as {path}]"
        return block.model_dump_json(exclude_none=True)

    def _record(self, tool: str | None, arguments: dict[str, Any], text: str, *, is_error: bool) -> dict[str, Any]:
        sizes = {"sent": _size(f"{tool}{_compact(arguments)}"), "received": _size(text)}
        call = {"tool": tool, "arguments": arguments, "reply": text, "is_error": is_error, **sizes}
        with self._relay.calls_file.open("a", encoding="utf-8") as calls:
            calls.write(json.dumps(call) + "\n")
        return {"text": text, "is_error": is_error}


async def serve(relay: Relay) -> None:
    token = secrets.token_hex(16)
    stoppers: asyncio.Queue[asyncio.StreamWriter | None] = asyncio.Queue()  # None stands for any other command

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        request = json.loads(await reader.readline())
        if request["token"] != token:
            writer.close()
        elif request["do"] == "stop":
            stoppers.put_nowait(writer)
        else:
            stoppers.put_nowait(None)
            try:
                if request["do"] == "call":
                    await _reply(writer, await host.call(request["tool"], request["arguments"]))
                else:
                    await _reply(writer, await host.list_tools(request["prefix"]) if request["do"] == "tools" else {})
            finally:
                writer.close()

    stopper = None
    async with AsyncExitStack() as stack:
        clients = {prefix: await stack.enter_async_context(client) for prefix, client in _clients(relay).items()}
        host = Host(relay, clients)
        server = await asyncio.start_server(answer, "127.0.0.1", 0, limit=LARGEST_REQUEST)
        address = {"port": server.sockets[0].getsockname()[1], "token": token}
        write_atomically(relay.address_file, json.dumps(address).encode())
        print("ready", flush=True)
        with suppress(TimeoutError):
            while not stopper:
                stopper = await asyncio.wait_for(stoppers.get(), IDLE_SECONDS)
        relay.address_file.unlink(missing_ok=True)
        server.close()
    if stopper:
        await _reply(stopper, {})


def _clients(relay: Relay) -> dict[str, Client]:
    if not relay.direct:
        env = {**os.environ, "PAWS_HOME": str(relay.home)}
        return {"": Client(StdioServerParameters(command=sys.executable, args=["-m", "paws", "serve"], env=env))}
    clients = {}
    for name, entry in load_config(Home(relay.home))[0].mcp_servers.items():
        if entry.command and not entry.disabled:
            started = StdioServerParameters(command=entry.command, args=entry.args, env=entry.env, cwd=entry.cwd)
            clients[f"{name}."] = Client(started, mode=entry.mode)
        elif entry.url and not entry.disabled:
            clients[f"{name}."] = Client(entry.url, mode=entry.mode)
    return clients


async def _all_tools(client: Client) -> list[types.Tool]:
    pages = [await client.list_tools()]
    while pages[-1].next_cursor:
        pages.append(await client.list_tools(cursor=pages[-1].next_cursor))
    return [tool for page in pages for tool in page.tools]


async def _reply(writer: asyncio.StreamWriter, answer: dict[str, Any]) -> None:
    writer.write(json.dumps(answer).encode() + b"\n")
    await writer.drain()


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


if __name__ == "__main__":
    asyncio.run(serve(Relay(Path(sys.argv[1]), direct="--direct" in sys.argv)))
