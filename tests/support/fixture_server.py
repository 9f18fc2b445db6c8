"""An MCP server for tests, whose tools behave and misbehave on request and keep a ledger of their calls.

    servers = {"fx": fixture_entry(folder)}          # an `mcpServers` block
    read_ledger(folder, "effect")                     # [{"tool", "event", "arguments", "key", "workspace", "pid"}]
    with serving(folder, "http") as url: ...          # or "sse"

The ledger is written before a tool acts, and survives a kill. Plain file names in arguments lie in `folder`.
"""

import argparse
import asyncio
import base64
import contextlib
import json
import os
import socket
import struct
import subprocess
import sys
import time
import zlib
from pathlib import Path
from typing import Annotated, Any

LEDGER = "ledger.jsonl"
POLL_SECONDS = 0.01


def fixture_entry(folder, *options, **settings):
    """The entry for `mcpServers`. `options` are those of `main`; `settings` are further keys of the entry."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    arguments = [str(Path(__file__).resolve()), "--folder", str(folder), *options]
    return {"command": sys.executable, "args": arguments, "folders": {"write": [str(folder)]}, **settings}


def read_ledger(folder, tool=None, event="call"):
    """The records of one kind: `call`, `cancelled`, or `start` (of the server)."""
    file = Path(folder) / LEDGER
    lines = file.read_text(encoding="utf-8").split("\n")[:-1] if file.exists() else []
    return [record for record in map(json.loads, lines) if record["event"] == event and tool in (None, record["tool"])]


async def until(condition, seconds=60):
    """Waits for something that another process does."""
    async with asyncio.timeout(seconds):
        while not (found := condition()):
            await asyncio.sleep(POLL_SECONDS)
    return found


@contextlib.contextmanager
def serving(folder, transport="http", *options, port=0):
    """Runs the server on a loopback port, and gives its URL."""
    entry = fixture_entry(folder, "--transport", transport, "--port", str(port), *options)
    with subprocess.Popen([entry["command"], *entry["args"]], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


def png(side=8, seed=0):
    """A picture of noise, about 3 * side * side bytes long."""
    import random

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    noise = random.Random(seed)
    rows = b"".join(b"\0" + noise.randbytes(3 * side) for _ in range(side))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows, 1)) + chunk(b"IEND", b"")


def build(folder, *, page_size=None, ledger=True, wire=1):
    """`wire` is the descriptor of the real standard output, which the SDK hides from tools."""
    from mcp import MCPError, types
    from mcp.server import MCPServer
    from mcp.server.mcpserver import Context, Elicit, ElicitationResult, Resolve
    from mcp.server.mcpserver.exceptions import ToolError
    from pydantic import BaseModel

    def note(event, tool=None, **details):
        if ledger:
            with open(folder / LEDGER, "ab", buffering=0) as file:
                file.write(json.dumps({"event": event, "tool": tool, "pid": os.getpid(), **details}).encode() + b"\n")

    class Fixture(MCPServer):
        async def call_tool(self, name, arguments, context=None):
            meta = context.request_context.meta or {}
            key, workspace = meta.get("paws/idempotencyKey"), meta.get("paws/workspace")
            note("call", name, arguments=arguments, key=key, workspace=workspace)
            try:
                return await super().call_tool(name, arguments, context)
            except asyncio.CancelledError:
                note("cancelled", name, arguments=arguments, key=key, workspace=workspace)
                raise

        async def _handle_list_tools(self, ctx, params):
            tools = await self.list_tools()
            start = int(params.cursor) if params and params.cursor else 0
            end = start + (page_size or len(tools))
            return types.ListToolsResult(tools=tools[start:end], next_cursor=str(end) if end < len(tools) else None)

    server = Fixture("fixture", instructions="Tools for tests.", log_level="ERROR")
    unsafe = server.tool()
    read_only = server.tool(annotations=types.ToolAnnotations(read_only_hint=True))
    idempotent = server.tool(annotations=types.ToolAnnotations(idempotent_hint=True))

    async def hold(name):
        if name:
            await until((folder / name).exists, None)

    def calls(tool, label):
        return sum(record["arguments"].get("label", "") == label for record in read_ledger(folder, tool))

    @read_only
    async def echo(value: Any = None) -> types.CallToolResult:
        """Give the value back."""
        text = types.TextContent(text=value if isinstance(value, str) else json.dumps(value))
        return types.CallToolResult(content=[text], structured_content={"result": value})

    @read_only
    async def add(a: int, b: int) -> int:
        """Add two whole numbers."""
        return a + b

    @unsafe
    async def effect(label: str = "", wait_for: str = "", seconds: float = 0) -> dict[str, Any]:
        """A side effect that is not safe to repeat. It happens at once; the reply can wait for a file or a time."""
        await hold(wait_for)
        await asyncio.sleep(seconds)
        return {"label": label}

    @idempotent
    async def put(label: str = "", wait_for: str = "", seconds: float = 0) -> dict[str, Any]:
        """As `effect`, but safe to repeat."""
        return await effect(label, wait_for, seconds)

    @unsafe
    async def fail(message: str = "It failed.", meta: dict[str, Any] | None = None) -> types.CallToolResult:
        """Report an error."""
        return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True, _meta=meta)

    @unsafe
    async def refuse(code: int, message: str) -> str:
        """Answer with a protocol error."""
        raise MCPError(code, message)

    @unsafe
    async def flaky(times: int, label: str = "") -> dict[str, Any]:
        """Fail the first `times` calls with this label."""
        if (number := calls("flaky", label)) <= times:
            raise ToolError(f"Failure {number} of {times}.")
        return {"label": label, "calls": number}

    @read_only
    async def block(wait_for: str, label: str = "") -> dict[str, Any]:
        """Wait until a file appears."""
        await hold(wait_for)
        return {"label": label}

    @read_only
    async def freeze() -> str:
        """Stop the whole server from answering, even to a cancel."""
        time.sleep(3600)
        return "thawed"

    def start_child(label, detached):
        code = "import time; time.sleep(600)"
        subprocess.Popen(
            [sys.executable, "-S", "-c", code, f"{folder}:{label}"], stdout=wire, start_new_session=detached
        )

    @unsafe
    async def crash(times: int = 1000, label: str = "", leave_child: bool = False) -> dict[str, Any]:
        """End the server during the first `times` calls with this label. A child that is left holds its pipe open."""
        if calls("crash", label) <= times:
            if leave_child:
                start_child(label, False)
            print("The fixture is crashing.", file=sys.stderr, flush=True)
            os._exit(3)
        return {"label": label}

    @unsafe
    async def spawn(label: str = "", detached: bool = False, wait_for: str = "never") -> str:
        """Start a child that a cancel does not end, and wait. `children` finds it."""
        start_child(label, detached)
        await hold(wait_for)
        return label

    @read_only
    async def picture(count: int = 1, side: int = 8, seed: int = 0, text: str = "") -> types.CallToolResult:
        """Give pictures of noise, and text if there is any."""
        pictures = [base64.b64encode(png(side, seed + n)).decode() for n in range(count)]
        blocks = [types.ImageContent(data=data, mime_type="image/png") for data in pictures]
        return types.CallToolResult(content=[types.TextContent(text=text), *blocks] if text else blocks)

    @read_only
    async def big(size: int) -> types.CallToolResult:
        """Give that many characters."""
        return types.CallToolResult(content=[types.TextContent(text="x" * size)])

    @read_only
    async def reply(result: dict[str, Any]) -> types.CallToolResult:
        """Give exactly this tool result."""
        return types.CallToolResult.model_validate(result)

    @read_only
    async def progress(ctx: Context, steps: int = 3, seconds: float = 0, message: str = "working") -> int:
        """Report progress, with a pause before each step."""
        for step in range(1, steps + 1):
            await asyncio.sleep(seconds)
            await ctx.report_progress(step, steps, message)
        return steps

    class Answer(BaseModel):
        answer: str

    async def ask(message: str, wait_for: str):
        await hold(wait_for)
        return Elicit(message, Answer)

    @unsafe
    async def elicit(
        given: Annotated[ElicitationResult[Answer], Resolve(ask)], message: str = "Which?", wait_for: str = ""
    ) -> dict[str, Any]:
        """Ask the user for a form with the one field `answer`."""
        return {"action": given.action, "answer": given.data.answer if given.action == "accept" else None}

    @read_only
    async def flood(megabytes: int = 1, stream: str = "stderr") -> str:
        """Write lines of noise to stderr or stdout."""
        with open(2 if stream == "stderr" else wire, "wb", closefd=False) as out:
            for _ in range(megabytes):
                out.write((b"n" * 99 + b"\n") * 10_000)
        return "flooded"

    @read_only
    async def junk(ctx: Context, text: str = "junk\n", stream: str = "stdout", silent: bool = False) -> str:
        """Write text, byte by byte, beside the protocol. `<id>` is the request's id. If `silent`, never reply."""
        for byte in text.replace("<id>", ctx.request_id).encode("latin-1"):
            os.write(2 if stream == "stderr" else wire, bytes([byte]))
            time.sleep(0.001 if stream == "stderr" else 0)
        await hold("never" if silent else "")
        return "written"

    @read_only
    async def environment(name: str = "") -> dict[str, Any]:
        """Give one variable as `value`, or all of them."""
        return {"value": os.environ.get(name)} if name else dict(os.environ)

    note("start")
    return server


def children(folder, label=""):
    """The living children that `spawn` or `crash` left. A sandbox renumbers processes, so they are found by name."""
    import psutil

    return [found for found in psutil.process_iter(["cmdline"]) if f"{folder}:{label}" in (found.info["cmdline"] or ())]


def serve_http(app, listener, path, token=None):
    import uvicorn
    from starlette.responses import PlainTextResponse

    async def guarded(scope, receive, send):
        refused = (
            token and scope["type"] == "http" and (b"authorization", f"Bearer {token}".encode()) not in scope["headers"]
        )
        await (PlainTextResponse("No.", 401) if refused else app)(scope, receive, send)

    print(f"http://127.0.0.1:{listener.getsockname()[1]}{path}", flush=True)
    uvicorn.Server(uvicorn.Config(guarded, log_level="critical")).run([listener])


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--transport", choices=["stdio", "http", "sse"], default="stdio")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--token", help="demand this bearer token")
    parser.add_argument("--page-size", type=int, help="list this many tools a page")
    parser.add_argument("--no-ledger", action="store_true", help="for measuring speed")
    given = parser.parse_args()
    server = build(given.folder, page_size=given.page_size, ledger=not given.no_ledger, wire=os.dup(1))
    if given.transport == "stdio":
        server.run()
        return
    app, path = (server.sse_app(), "/sse") if given.transport == "sse" else (server.streamable_http_app(), "/mcp")
    serve_http(app, socket.create_server(("127.0.0.1", given.port)), path, given.token)


if __name__ == "__main__":
    main()
