"""A host's model and its user, as a script: real extensions behind a real MCP client, with no key."""

import base64
import io
import json
from contextlib import asynccontextmanager

from mcp import Client
from PIL import Image

from paws.fronts.mcp.context import ServerContext
from paws.fronts.mcp.server import build_server
from paws.service.approve import Answer, approve
from paws.service.core import COMMAND_LINE, Service


class Chat:
    def __init__(self, client, service):
        self.client, self.service = client, service
        self.calls = self.text_bytes = self.picture_bytes = self.yeses = 0
        self.result = None

    async def call(self, tool, *, fails=False, **arguments):
        self.result = await self.client.call_tool(tool, arguments)
        text = self.result.content[0].text
        assert bool(self.result.is_error) == fails, text
        assert len(text) < 20_000
        self.calls += 1
        self.text_bytes += sum(len(each.text) for each in self.result.content if each.type == "text")
        self.picture_bytes += sum(len(each.data) for each in self.result.content if each.type == "image")
        return json.loads(text)

    @property
    def pictures(self):
        """Those of the last reply, each with the text that stands before it."""
        pairs = zip(self.result.content, self.result.content[1:], strict=False)
        return [
            (getattr(before, "text", ""), Image.open(io.BytesIO(base64.b64decode(each.data))))
            for before, each in pairs
            if each.type == "image"
        ]

    async def wait(self, status):
        while status["state"] in ("planning", "running") and not status["questions"]:
            status = await self.call("get_status", run_id=status["run_id"], wait_seconds=50)
        return status

    async def run(self, aol=None, **arguments):
        return await self.wait(await self.call("run_workflow", aol=aol, wait_seconds=50, **arguments))

    async def answer(self, status, answers):
        return await self.wait(await self.call("approve", run_id=status["run_id"], answers=answers, wait_seconds=50))

    async def person_says(self, status, decision="approve"):
        """At a terminal, about the one question that is open."""
        (question,) = status["questions"]
        assert question["human_only"]
        self.yeses += 1
        await approve(self.service, status["run_id"], [question["question_id"]], Answer(decision), COMMAND_LINE)
        return await self.wait(await self.call("get_status", run_id=status["run_id"], wait_seconds=50))


@asynccontextmanager
async def chatting(**options):
    async with (
        Service.open() as service,
        ServerContext(service) as context,
        Client(build_server(context), cache=None, **options) as client,
    ):
        yield Chat(client, service)


def colour_of(picture):
    """Of its middle, to the nearest 50."""
    middle = picture.convert("RGB").getpixel((picture.width // 2, picture.height // 2))
    return tuple(round(part / 50) * 50 for part in middle)
