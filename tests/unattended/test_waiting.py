import asyncio
import os
import threading
import time
from contextlib import contextmanager

import pytest
import wakepy

from paws.executor import run as executor_run
from paws.runtime import daemon_port, keep_awake
from paws.runtime.clock import WallClock
from paws.service.status import get_status
from paws_schemas.config import ServerConfig
from paws_schemas.errors import UsageError
from tests.support.engine import Engine, plan
from tests.support.host import hosting, write_config

THEN_DOES = "\nStep 2: Do\nUSE t.do\nWITH value: 1"


def ended(status):
    return status.state in ("succeeded", "failed")


@pytest.fixture(autouse=True)
def _quick_looks(monkeypatch):
    monkeypatch.setattr(daemon_port, "FIRST_LOOK_SECONDS", 0.02)
    monkeypatch.setattr(daemon_port, "LOOK_SECONDS", 0.02)


async def parked(engine, run_id):
    async def look():
        run = await engine.service.store.find(run_id)
        return run.view.parked and not run.owner and engine.service.runner.idle

    await engine.eventually(look)


async def test_wait_until_sleeps_to_that_time_in_the_runs_zone_and_not_for_one_that_has_passed(engine):
    write_config(engine.service.home.root, timezone="Asia/Tokyo")
    engine.clock.ahead = 1_900_000_000 - time.time()
    status = await engine.run(plan('WAIT UNTIL "2030-03-18 09:00"\nWAIT UNTIL "2020-01-01"\nRESULT at: now'))
    assert (status.results["at"][:16], len(engine.clock.naps)) == ("2030-03-18T00:00", 1)


async def test_wait_until_what_is_no_time_asks(engine):
    status = await engine.run(plan("WAIT UNTIL when", inputs="when: required"), inputs={"when": "soon"})
    assert "needs a time" in status.questions[0].message


@pytest.mark.parametrize(
    ("remedies", "questions", "outcome"),
    [
        ("", 1, "timeout"),
        ('IF it times out THEN stop "Nobody came"', 1, "stopped"),
        ("IF it times out THEN retry 2 times", 3, "timeout"),
    ],
)
async def test_an_approval_that_times_out_is_never_a_yes(engine, remedies, questions, outcome):
    run_id = await engine.start(plan(f'Step 1: Ask\nAPPROVE "Go?"\nTIMEOUT 0.05 seconds\n{remedies}{THEN_DOES}'))
    status = await engine.until(run_id, ended)
    assert (status.error.code, len(await engine.events(run_id, "QUESTION")), engine.tools.calls) == (
        outcome,
        questions,
        [],
    )


async def test_the_daemon_times_a_question_out_and_the_plan_goes_on_with_its_fallback(engine):
    logic = 'Step 1: Ask\nASK "Size?"\nTIMEOUT 0.05 seconds\nSAVE AS size\nIF it times out THEN skip with "M"'
    await engine.start_daemon()
    await engine.start(plan(f"{logic}\nStep 2: Do\nUSE t.do\nWITH value: size"))
    assert await engine.eventually(engine.tools.values) == ["M"]


async def test_an_answer_in_time_counts_and_a_late_one_is_refused_even_if_nobody_had_noticed(engine):
    text = plan(f'Step 1: Ask\nAPPROVE "Go?"\nTIMEOUT seconds{THEN_DOES}', inputs="seconds: 0")
    in_time = await engine.run(text, inputs={"seconds": 600})
    assert "expires" in in_time.questions[0].details
    assert (await engine.answer(in_time)).state == "succeeded"
    await parked(engine, late := await engine.start(text))
    with pytest.raises(UsageError, match="timed out"):
        await engine.tell(await get_status(engine.service, late))
    assert (await engine.until(late)).state == "failed"


async def test_with_no_daemon_a_hosts_worker_stays_to_time_a_question_out(tmp_path):
    logic = 'Step 1: Ask\nAPPROVE "Go?"\nTIMEOUT 4 seconds'
    async with hosting(os.environ["PAWS_HOME"]) as host:
        run_id, reader = (await host.run(aol=plan(logic, "")))["run_id"], await Engine().open()
        async with asyncio.timeout(60):
            while not (await reader.service.store.find(run_id)).view.ended:
                await asyncio.sleep(0.1)
        await reader.close()


POSTS = """
    SET callback TO answer_address
    Step 1: Hand it out
      USE t.do
      WITH value: callback
    Step 2: Wait
      ASK "Result?"
      ANSWERED AT callback
      SAVE AS result
    RESULT result: result
"""


@pytest.mark.parametrize("early", [True, False])
async def test_an_address_takes_one_answer_even_before_its_question(engine, early):
    entered, leave = engine.tools.gate("do")
    await engine.start_daemon()
    run_id = await engine.start(plan(POSTS))
    await entered.wait()
    (address,) = engine.tools.values()
    if not early:
        leave.set()
        await engine.until(run_id)
    assert (await engine.post(f"{address}x", json=1)).status_code == 404
    posts = [await engine.post(address, json={"n": n}) for n in (1, 1, 2)]
    leave.set()
    assert [each.status_code for each in posts] == [202, 202, 409]
    assert (await engine.until(run_id, ended)).results == {"result": {"n": 1}}


async def test_an_address_needs_a_daemon_and_is_spent_once_a_person_has_answered(engine):
    status = await engine.run(plan(POSTS))
    assert "needs a daemon" in status.questions[0].message
    await engine.start_daemon()
    await engine.answer(await engine.answer(status, "retry"), "answer", value="mine")
    assert (await engine.post(engine.tools.values()[0], json=1)).status_code == 410
    wrong = await engine.run(plan('Step 1: Wait\nASK "Result?"\nANSWERED AT "http://127.0.0.1/answers/x"'))
    assert wrong.error.code == "bad_address"


async def test_a_long_timer_holds_a_process_only_while_no_daemon_runs(engine):
    engine.clock.held = True
    run_id = await engine.start(plan(f"Step 1: Sleep\nWAIT 1 day{THEN_DOES}"))
    await engine.clock.asleep.wait()
    await engine.start_daemon()
    await parked(engine, run_id)
    status = await get_status(engine.service, run_id)
    assert (status.state, status.active[0].step) == ("running", "1")
    await engine.stop_daemon()
    engine.clock.held = False
    assert (await engine.until(run_id)).state == "succeeded"
    assert engine.clock.naps[-1] == pytest.approx(86_400, abs=60)


async def test_the_daemon_wakes_parked_rounds_one_at_a_time_and_their_sleep_counts_as_time_spent(engine, monkeypatch):
    monkeypatch.setattr(executor_run, "LONG_TIMER_SECONDS", 0)
    engine.clock = WallClock()
    await engine.start_daemon()
    logic = "Step 1: Each\nFOR EACH n IN [1, 2, 3]\nWAIT 1 second\nStep 1.1: Do\nUSE t.do\nWITH value: n\nEND"
    run_id = await engine.start(plan(logic, "t: execute\nLIMIT 1.9 seconds"))
    assert (await engine.until(run_id)).questions[0].kind == "limit"
    assert await engine.events(run_id, "RUN_WOKEN")
    assert len(await engine.events(run_id, "TIMER_SET")) <= 2


async def test_calls_per_minute_holds_across_runs_and_processes(engine):
    other, times = await Engine().open(), []
    for each in (engine, other):
        each.tools.add("do", lambda: times.append(time.time()))
        async with each.service.setup() as setup:
            setup.client.servers["t"] = ServerConfig(command="t", calls_per_minute=300)
    text, started = plan("Step 1: Each\nREPEAT 2 TIMES, 2 AT A TIME\nStep 1.1: Do\nUSE t.do\nEND"), time.time()
    await asyncio.gather(engine.run(text), engine.run(text), other.run(text))
    await other.close()
    assert [moment - started >= 0.2 * number for number, moment in enumerate(times)] == [True] * 6


async def test_the_machine_is_kept_awake_during_a_long_call_and_then_let_go(engine, monkeypatch):
    awake = threading.Event()

    @contextmanager
    def running(**_):
        awake.set()
        yield
        awake.clear()

    monkeypatch.setattr(wakepy.keep, "running", running)
    monkeypatch.setattr(keep_awake, "LOOK_SECONDS", 0.02)
    _, leave = engine.tools.gate("do")
    await engine.start(plan(THEN_DOES))
    await engine.eventually(awake.is_set)
    leave.set()
    await engine.eventually(lambda: not awake.is_set())
