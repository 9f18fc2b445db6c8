"""PAWS as a server: in memory over the test engine, or as a real process on a port."""

import os
import re
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2
from mcp import Client, types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from tests.support.engine import plan

PAWS = [sys.executable, "-m", "paws"]
TOKEN = "a-token-for-the-tests"
ASKS = plan('Step 1: Ask\nAPPROVE "Ship it?"\nSHOW ["crate 7"]\nRESULT shipped: true', provider="")


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.structured_content
    return result.structured_content


class Person:
    """Fills in each form with the next reply: content to accept with, or an action. The last is repeated."""

    def __init__(self, *replies):
        self.replies, self.forms = list(replies), []

    async def __call__(self, context, params):
        self.forms.append(params)
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        reply = await reply() if callable(reply) else reply
        if isinstance(reply, str):
            return types.ElicitResult(action=reply)
        return types.ElicitResult(action="accept", content=reply)


@dataclass
class Served:
    process: subprocess.Popen
    base: str
    home: Path

    @asynccontextmanager
    async def client(self, transport="http", **options):
        headers = {"Authorization": f"Bearer {TOKEN}"}
        async with httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http:
            if transport == "sse":
                way = sse_client(f"{self.base}/sse", headers=headers)
            else:
                way = streamable_http_client(f"{self.base}/mcp", http_client=http)
            async with Client(way, **options) as client:
                yield client


def environment(home, token=TOKEN):
    """Also for module fixtures, which start before the user's desktop and keys are hidden from a test."""
    hidden = re.compile(r"(WAYLAND_)?DISPLAY|BROWSER|\w+_API_KEY|PAWS_TOKEN")
    kept = {name: value for name, value in os.environ.items() if not hidden.fullmatch(name)}
    own = {"PAWS_HOME": str(home), "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring"}
    return kept | own | ({"PAWS_TOKEN": token} if token else {})


@contextmanager
def paws_on_a_port(home, *options, token=TOKEN):
    command = [*PAWS, "serve", "--transport", "http", "--port", "0", *options]
    with subprocess.Popen(command, env=environment(home, token), stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            first = process.stderr.readline()
            found = re.search(r"(http://\S+)/mcp", first)
            assert found, first
            yield Served(process, found[1], Path(home))
        finally:
            process.terminate()
            process.communicate(timeout=60)
