import contextlib
import uuid

import pytest

from paws.client.mcp_client import McpClient
from paws.config.home import Home
from paws.security.provider import Provider
from paws_schemas.calls import ToolCall
from paws_schemas.config import Config


class Bench:
    """A home and a client on it, used as the runtime uses them."""

    def __init__(self, root, servers, environ=None, **settings):
        self.home = Home(root / "home")
        self.home.prepare()
        self.config = Config.model_validate({"mcpServers": servers, **settings})
        self.provider = Provider(self.home, environ or {})
        self.spawned = []
        self.client = McpClient(self.config, self.home, self.provider, on_spawn=self.spawned.append)

    def workspace(self, run="one"):
        folder = self.home.workspace(run)
        folder.mkdir(exist_ok=True)
        return folder

    async def spec(self, name="fx", **options):
        return (await self.client.discover_tools([name], **options)).extensions[name]

    async def call(self, target, arguments=None, run="one", key=None, **options):
        extension, _, tool = target.partition(".")
        call = ToolCall(extension, tool, arguments or {}, self.workspace(run), key or str(uuid.uuid4()), **options)
        line = await self.client.reserve(extension, call.workspace)
        try:
            return await self.client.send_payload(line, call)
        finally:
            line.release()

    async def value(self, target, arguments=None, **options):
        result = await self.call(target, arguments, **options)
        assert result.outcome == "ok", result
        return result.value


@contextlib.asynccontextmanager
async def _benches(root):
    made = []

    def make(servers, environ=None, **settings):
        made.append(Bench(root, servers, environ, **settings))
        return made[-1]

    yield make
    for each in made:
        await each.client.close()


@pytest.fixture
async def bench(tmp_path):
    async with _benches(tmp_path) as make:
        yield make


@pytest.fixture(scope="module")
async def module_bench(tmp_path_factory):
    async with _benches(tmp_path_factory.mktemp("bench")) as make:
        yield make
