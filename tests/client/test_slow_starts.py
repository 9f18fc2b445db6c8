"""Only a host's call is too short for a slow server, and the host is told of a crash."""

import sys
from contextlib import asynccontextmanager

import pytest

import paws
from paws.config.home import Home
from paws.fronts.mcp.context import ServerContext
from paws.runtime import setup as setups
from tests.support.engine import plan
from tests.support.fixture_server import fixture_entry, until
from tests.support.host import write_config

CRASHES_WHEN_TOLD = """
import pathlib, sys, time
print("loading the index", file=sys.stderr, flush=True)
order = pathlib.Path(sys.argv[1])
while not order.exists():
    time.sleep(0.02)
order.unlink()
sys.exit("KeyError: DATABASE")
"""


@pytest.fixture(autouse=True)
def every_start_is_slow(monkeypatch):
    monkeypatch.setattr(setups, "PATIENCE_SECONDS", 0.01)


@asynccontextmanager
async def a_hosts_setup():
    async with ServerContext() as context, context._open() as service, service.setup() as setup:
        yield setup


async def test_python_waits_for_a_server_that_a_host_could_not_wait_for(tmp_path):
    entry = fixture_entry(tmp_path / "fx", sandbox="off", timeoutSeconds=120)
    late = "import runpy, sys, time; time.sleep(2); del sys.argv[0]; runpy.run_path(sys.argv[0], run_name='__main__')"
    write_config(Home.locate().root, mcpServers={"fx": entry | {"args": ["-c", late, *entry["args"]]}})
    status = await paws.run_workflow(aol=plan('Step 1: Look\nUSE fx.environment\nWITH name: "A"', "fx: execute"))
    assert status.state == "succeeded"


async def test_a_host_is_told_what_a_slow_server_has_printed_and_how_it_crashed(tmp_path):
    home, order = Home.locate(), tmp_path / "crash"
    entry = {"command": sys.executable, "args": ["-c", CRASHES_WHEN_TOLD, str(order)], "sandbox": "off"}
    write_config(home.root, mcpServers={"slow": entry | {"timeoutSeconds": 120}})
    log = home.logs / "extension-slow.log"

    async def look_during_start(number):
        await setup.catalog(["slow"])
        await until(lambda: log.exists() and log.read_text(encoding="utf-8").count("loading") == number)
        return (await setup.catalog(["slow"])).extensions["slow"]

    async with a_hosts_setup() as setup:
        first = await look_during_start(1)
        assert first.starting and "loading the index" in first.problem
        order.touch()
        second = await look_during_start(2)
        order.touch()
        await setup.extension("slow", refresh=False)
        for spec in (second, await look_during_start(3)):
            assert not spec.starting and "KeyError: DATABASE" in spec.problem
