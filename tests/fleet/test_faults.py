"""Workers and the Temporal server are killed in the middle of calls."""

import asyncio
import secrets
import sys
import uuid
from contextlib import ExitStack

import pytest

import paws
from paws.config.home import Home
from paws.runtime.setup import Setup
from paws_schemas.calls import ToolCall
from tests.fleet.helpers import WAIT_SECONDS, called, calls, events, plan, running
from tests.support.fixture_server import fixture_entry, until
from tests.support.fleet import Worker, make_home

HEARTBEAT_SECONDS = 4


class Fleet:
    def __init__(self, temporal, folder, stack):
        self._folder, self._stack, self.fx = folder, stack, folder / "fx"
        self.store = folder / "store"
        self.store.mkdir()
        self.settings = {
            "address": temporal.address,
            "store": str(self.store),
            "taskQueuePrefix": secrets.token_hex(4),
            "heartbeatSeconds": HEARTBEAT_SECONDS,
        }

    def home(self, **settings):
        return make_home(self._folder / "home", self.settings | settings, {"fx": {"remote": True}})

    async def workers(self, *names):
        servers = {"fx": fixture_entry(self.fx, maxConcurrent=1)}
        homes = [make_home(self._folder / name, self.settings, servers) for name in names]
        started = [self._stack.enter_context(Worker(home, "fx")) for home in homes]
        return [await asyncio.to_thread(worker.ready) for worker in started]


@pytest.fixture
def fleet(temporal, tmp_path):
    with ExitStack() as stack:
        yield Fleet(temporal, tmp_path, stack)


async def test_an_unsafe_call_on_a_lost_worker_is_in_doubt_and_retry_runs_the_same_key(fleet):
    (worker,), home = await fleet.workers("a"), fleet.home()
    async with running(plan('USE fx.effect | WITH label: "pay", wait_for: "go"'), home) as run:
        await called(fleet.fx, "pay")
        worker.kill()
        status = await run
    (question,) = status.questions
    assert question.kind == "in_doubt"
    assert "was lost" in question.message

    (fleet.fx / "go").touch()
    await fleet.workers("a")
    assert len(calls(fleet.fx, "pay")) == 1
    assert not any((worker.home / "workspace").iterdir())
    assert (await paws.approve(status.run_id, question.question_id, "retry", home=home)).state == "succeeded"
    first, second = calls(fleet.fx, "pay")
    assert first["key"] == second["key"]


async def test_workers_take_one_call_each_and_a_safe_call_moves_when_its_worker_is_lost(fleet):
    (doomed, _), home = await fleet.workers("a", "b"), fleet.home()
    step = 'REPEAT 4 TIMES, 4 AT A TIME | Step 1.1: Put | USE fx.put | WITH label: "put", wait_for: "go" | END'
    async with running(plan(step), home) as run:
        await called(fleet.fx, "put", 2)
        assert len({record["workspace"].rpartition("workspace")[0] for record in calls(fleet.fx, "put")}) == 2
        doomed.kill()
        (fleet.fx / "go").touch()
        assert (await run).state == "succeeded"
    made = calls(fleet.fx, "put")
    (lost,) = [record for record in made if record["workspace"].startswith(str(doomed.home))]
    assert [record["key"] for record in made].count(lost["key"]) == 2
    assert len(await events(home, "ACTION_START")) == 4
    assert not await events(home, "IN_DOUBT")


async def test_a_call_that_no_worker_took_fails_without_doubt_and_never_runs(fleet, tmp_path):
    port = Setup(Home(fleet.home(patienceSeconds=1))).fleet

    async def send(label):
        call = ToolCall("fx", "effect", {"label": label}, tmp_path, str(uuid.uuid4()))
        return await port.deliver(await port.pack(call, None, approved=False), call, resumed=False)

    result = await send("stranded")
    assert (result.outcome, result.code) == ("failed", "no_worker")
    await fleet.workers("a")
    port = Setup(Home(fleet.home())).fleet
    assert (await send("next")).outcome == "ok"
    assert not calls(fleet.fx, "stranded")


@pytest.mark.parametrize("database", ["kept", "lost"])
async def test_an_unsafe_call_outlasts_an_outage_longer_than_its_heartbeat(fleet, temporal, database):
    await fleet.workers("a")
    home = fleet.home()

    async def beats(count):
        for _ in range(count):
            before = [each.read_bytes() for each in fleet.store.glob("calls/*/pulse")]
            await until(lambda: [each.read_bytes() for each in fleet.store.glob("calls/*/pulse")] != before)  # noqa: B023

    aol = plan('USE fx.effect | WITH label: "long", wait_for: "go"', 'USE fx.effect | WITH label: "next"')
    async with running(aol, home) as run:
        await called(fleet.fx, "long")
        temporal.kill()
        await beats(6)
        for file in temporal.database.parent.glob("temporal.db*") if database == "lost" else ():
            file.unlink()
        await asyncio.to_thread(temporal.start().ready)
        await beats(6)
        (fleet.fx / "go").touch()
        assert (await run).state == "succeeded"
    assert len(calls(fleet.fx, "long")) == len(calls(fleet.fx, "next")) == 1
    assert not await events(home, "IN_DOUBT", "FAILURE")


@pytest.mark.skipif(sys.platform == "win32", reason="terminate() is a kill there")
@pytest.mark.parametrize(("signals", "state"), [(1, "succeeded"), (2, "waiting")])
async def test_a_worker_that_is_told_to_stop_finishes_its_call_unless_told_twice(fleet, signals, state):
    (worker,), home = await fleet.workers("a"), fleet.home(heartbeatSeconds=60)
    async with running(plan('USE fx.effect | WITH label: "last", wait_for: "go"'), home) as run:
        await called(fleet.fx, "last")
        worker.process.terminate()
        await until(lambda: "Finishing" in worker.output, WAIT_SECONDS)
        if signals == 2:
            worker.process.terminate()
        else:
            (fleet.fx / "go").touch()
        assert (await run).state == state
    assert await asyncio.to_thread(worker.process.wait, WAIT_SECONDS) == 0
    assert "Traceback" not in worker.output
