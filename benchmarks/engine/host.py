"""What a host sees: how soon PAWS answers, and how much its model must read and write."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchmarks.engine.ours import PADDED, configure
from benchmarks.engine.workload import ECHO_SERVER

if TYPE_CHECKING:
    from mcp import Client

PAWS = str(Path(sys.executable).with_name("paws"))
STARTS = 11
CALLS, CALL_BYTES = 500, 2000

_HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}


@asynccontextmanager
async def connect(home: Path | None) -> AsyncIterator["Client"]:
    """To PAWS, or with no home straight to the echo server."""
    from mcp import Client, StdioServerParameters

    command, *args = [PAWS, "serve"] if home else [sys.executable, ECHO_SERVER]
    async with Client(StdioServerParameters(command=command, args=args, env=_env(home) if home else None)) as client:
        yield client


async def start_times(home: Path) -> dict[str, float]:
    """Median milliseconds, with the commands taken in turn."""
    env = _env(home)
    contenders = {
        "import": lambda: _until_exit([sys.executable, "-c", "import mcp.server"], env),
        "help": lambda: _until_exit([PAWS, "--help"], env),
        "status": lambda: _until_exit([PAWS, "status"], env),
        "empty": lambda: _until_tools([sys.executable, ECHO_SERVER, "--empty"], env),
        "serve": lambda: _until_tools([PAWS, "serve"], env),
    }
    rounds = [{name: timed() for name, timed in contenders.items()} for _ in range(STARTS)]
    return {name: statistics.median(each[name] for each in rounds) * 1000 for name in contenders}


async def bytes_for_model(home: Path) -> dict[str, float]:
    """Tool lists, instructions, arguments and the replies' text, for one job done both ways."""
    configure(home)
    async with connect(None) as client:
        direct = await _Tally.of(client)
        for number in range(CALLS):
            await direct.call("echo", text=f"step {number}", size=CALL_BYTES)
    async with connect(home) as client:
        through = await _Tally.of(client)
        briefed = json.loads(await through.call("plan_workflow", prompt=f"Call echo {CALLS} times"))
        planned = json.loads(await through.call("plan_workflow", plan_id=briefed["plan_id"], aol=PADDED))
        inputs = {"steps": CALLS, "size": CALL_BYTES}
        status = json.loads(await through.call("run_workflow", plan_id=planned["plan_id"], inputs=inputs))
        while status["state"] == "running":
            status = json.loads(await through.call("get_status", run_id=status["run_id"], wait_seconds=45))
    if (status["state"], status["progress"]["done"]) != ("succeeded", CALLS):
        raise RuntimeError(f"The benchmark's run went wrong: {status}")
    return {"direct": direct.bytes, "paws": through.bytes}


class _Tally:
    def __init__(self, client: "Client", opening: str) -> None:
        self._client, self.bytes = client, len(opening.encode())

    @classmethod
    async def of(cls, client: "Client") -> "_Tally":
        tools = [[tool.name, tool.description, tool.input_schema] for tool in (await client.list_tools()).tools]
        return cls(client, json.dumps(tools) + (client.instructions or ""))

    async def call(self, tool: str, **arguments: Any) -> str:
        text = "".join(getattr(block, "text", "") for block in (await self._client.call_tool(tool, arguments)).content)
        self.bytes += len(f"{tool}{json.dumps(arguments)}{text}".encode())
        return text


def _env(home: Path) -> dict[str, str]:
    return {**os.environ, "PAWS_HOME": str(home)}


def _until_exit(command: list[str], env: dict[str, str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, env=env, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def _until_tools(command: list[str], env: dict[str, str]) -> float:
    start = time.perf_counter()
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdin and server.stdout
        for message in (
            {"id": 1, "method": "initialize", "params": _HELLO},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/list"},
        ):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            reply = json.loads(server.stdout.readline()) if "id" in message else {}
        seconds = time.perf_counter() - start
    if "tools" not in reply["result"]:
        raise RuntimeError(f"{command} listed no tools: {reply}")
    return seconds
