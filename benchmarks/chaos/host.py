"""A host with a real `paws serve` process, which it speaks to over standard input and output."""

import asyncio
import json
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

PAWS = (sys.executable, "-c", "from paws.fronts.cli.main import main; main()")
LONGEST_LINE_BYTES = 2**22

Reply = dict[str, Any]


class ServerGone(Exception):
    pass


class ToolError(Exception):
    pass


class Host:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self.process = process
        self._ids = count(1)
        self._replies: dict[int, asyncio.Future[Reply]] = {}
        self._reader = asyncio.create_task(self._read())

    @classmethod
    async def start(cls, home: Path, env: Mapping[str, str] | None = None) -> "Host":
        pipe, env = asyncio.subprocess.PIPE, {**os.environ, "PAWS_HOME": str(home), **(env or {})}
        host = cls(
            await asyncio.create_subprocess_exec(
                *PAWS, "serve", stdin=pipe, stdout=pipe, env=env, limit=LONGEST_LINE_BYTES
            )
        )
        about = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "host", "version": "1"}}
        await host._request("initialize", about)
        host._send({"method": "notifications/initialized"})
        return host

    async def call(self, tool: str, **arguments: Any) -> Reply:
        result = await self._request("tools/call", {"name": tool, "arguments": arguments})
        if result.get("isError"):
            raise ToolError(result["content"][0]["text"])
        reply: Reply = result["structuredContent"]
        return reply

    async def kill(self) -> None:
        with suppress(ProcessLookupError):
            self.process.kill()
        await self._reader
        await self.process.wait()

    def _send(self, message: Reply) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    async def _request(self, method: str, params: Reply) -> Reply:
        if self._reader.done():
            raise ServerGone
        number = next(self._ids)
        waiting = self._replies[number] = asyncio.get_running_loop().create_future()
        self._send({"id": number, "method": method, "params": params})
        message: Reply = await waiting
        if "error" in message:
            raise ToolError(message["error"])
        result: Reply = message["result"]
        return result

    async def _read(self) -> None:
        assert self.process.stdout
        while (line := await self.process.stdout.readline()).endswith(b"\n"):
            message = json.loads(line)
            waiting = self._replies.pop(message.get("id"), None)
            if waiting and not waiting.done():
                waiting.set_result(message)
        for waiting in self._replies.values():
            if not waiting.done():
                waiting.set_exception(ServerGone())
