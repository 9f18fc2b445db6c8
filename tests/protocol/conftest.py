import json
from contextlib import asynccontextmanager

import pytest
from mcp import Client

from paws.fronts.mcp.context import ServerContext
from paws.fronts.mcp.server import build_server
from tests.support.engine import Engine
from tests.support.serving import paws_on_a_port


@pytest.fixture
async def engine():
    engine = await Engine().open()
    engine.configure = lambda **config: engine.service.home.config.write_text(json.dumps(config), encoding="utf-8")
    yield engine
    await engine.close()


@pytest.fixture
def connect(engine):
    """A client of a new server over the engine."""

    @asynccontextmanager
    async def connected(**options):
        async with (
            ServerContext(engine.service) as context,
            Client(build_server(context), cache=None, **options) as client,
        ):
            yield client

    return connected


@pytest.fixture(params=["auto", "legacy"], ids=["2026", "2025"])
def mode(request):
    return request.param


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    with paws_on_a_port(tmp_path_factory.mktemp("served")) as served:
        yield served
