"""Hosts that quit, workers that are killed, and who picks a run up."""

import asyncio
import re
import signal
import sys
from contextlib import suppress
from datetime import datetime
from functools import partial

import psutil
import pytest

import paws
from benchmarks.chaos.processes import is_running
from tests.durability.site import eventually, finish, plan, settle, three_steps
from tests.support.fixture_server import children, read_ledger


async def test_a_run_finishes_after_its_host_quits_and_a_new_server_reports_it(site):
    host = await site.host()
    status = await host.call("run_workflow", aol=three_steps("effect"), wait_seconds=0)
    await site.called("long")
    for child in psutil.Process(host.process.pid).children(recursive=True):
        child.kill()
    await host.kill()
    site.let_go()
    await site.called("after")

    assert (await settle(await site.host(), status))["state"] == "succeeded"
    assert site.calls() == ["before", "long", "after"]


async def test_a_request_that_is_sent_again_and_others_who_try_to_recover_it_make_one_call(site):
    hosts = await asyncio.gather(site.host(), site.host())
    request = {"aol": three_steps("put"), "request_id": "once", "wait_seconds": 0}
    replies = await asyncio.gather(*(host.call("run_workflow", **request) for host in hosts * 2))
    (run_id,) = {reply["run_id"] for reply in replies}
    await site.called("long")

    resuming = await site.start("resume", run_id)
    while b"The long one" not in (line := await resuming.stdout.readline()):
        assert line
    assert "No run needs" in (await site.command("worker"))[1]
    assert (await hosts[1].call("run_workflow", **request))["run_id"] == run_id
    assert len((await hosts[0].call("get_status"))["runs"]) == 1
    site.let_go()

    assert (await finish(resuming))[0] == 0
    assert site.calls() == ["before", "long", "after"]
    assert list(site.home.workspaces.iterdir()) == [site.home.workspace(run_id)]


async def test_after_kills_of_a_worker_and_its_successor_only_a_safe_call_is_sent_again(site):
    host = await site.host()
    safe = await host.call("run_workflow", aol=three_steps("put", "safe "), wait_seconds=0)
    unsafe = await host.call("run_workflow", aol=three_steps("effect"), wait_seconds=0)
    await site.called("long")
    for sends in (1, 2):
        await site.called("safe long", sends)
        await site.kill_worker()
        orphan = await paws.get_status(safe["run_id"])
        assert (orphan.state, orphan.active, orphan.last_successful_step) == ("running", [], "1")
        assert "No process is running it" in orphan.next
        await host.call("get_status", run_id=safe["run_id"])
    site.let_go()

    assert (await settle(host, safe))["state"] == "succeeded"
    (question,) = (await settle(host, unsafe))["questions"]
    assert (question["kind"], question["step"]) == ("in_doubt", "2")
    await host.call("approve", run_id=unsafe["run_id"], question_id=question["question_id"], decision="answer")
    assert (await settle(host, unsafe))["state"] == "succeeded"
    assert sorted(site.calls()) == ["after", "before", "long", "safe after", "safe before", *["safe long"] * 3]
    assert len({each["key"] for each in read_ledger(site.folder, "put")}) == 1


async def test_what_a_killed_worker_left_running_is_ended_before_its_call_is_asked_about(site):
    site.configure(sandbox="off")
    host = await site.host()
    status = await host.call("run_workflow", aol=plan("Step 1: Start a child\nUSE fx.spawn"), wait_seconds=0)
    (child,) = await eventually(lambda: children(site.folder))
    extension = child.parent()
    await site.kill_worker()
    with suppress(psutil.NoSuchProcess):  # so that only its environment shows whose the child is
        extension.kill()
    await eventually(lambda: not is_running(extension))
    assert is_running(child)

    assert (await settle(host, status))["questions"][0]["kind"] == "in_doubt"
    assert not is_running(child)


async def test_a_timer_is_picked_up_by_the_next_server_and_is_not_started_afresh(site):
    host = await site.host()
    aol = plan('Step 1: Sleep\nWAIT 5 seconds\nStep 2: Wake\nUSE fx.effect\nWITH label: "awake"')
    status = await host.call("run_workflow", aol=aol, wait_seconds=0)
    while not (await paws.get_status(status["run_id"])).active:
        await asyncio.sleep(0.02)
    await site.kill_worker()
    await host.kill()
    assert site.calls() == []

    host = await site.host()
    await site.called("awake")
    events = (await paws.get_status(status["run_id"], after_event=0)).events
    (until,) = {event.payload["until"] for event in events if event.type == "TIMER_SET"}
    (call,) = (event for event in events if event.type == "ACTION_START")
    assert datetime.fromisoformat(call.time).timestamp() >= until - 0.001


async def test_a_waiting_run_holds_no_process_and_an_answer_brings_a_worker_back(site):
    host = await site.host()
    aol = plan('Step 1: Act\nUSE fx.effect\nStep 2: Ask\nAPPROVE "Go on?"\nStep 3: Act\nUSE fx.put\nWITH label: "on"')
    status = await settle(host, await host.call("run_workflow", aol=aol, wait_seconds=0))
    family = [each for worker in site.workers() for each in (worker, *worker.children(recursive=True))]
    assert len(family) > 1

    await eventually(lambda: not any(map(is_running, family)))
    assert list(site.home.locks.glob(f"owner-{family[0].pid}-*")) == []
    assert psutil.Process(host.process.pid).children() == []
    await host.call("approve", run_id=status["run_id"], question_id="q1", decision="approve", wait_seconds=0)
    await site.called("on")


async def test_hosts_with_other_values_for_a_name_get_their_own_workers(site):
    site.configure(env={"TEAM": "${TEAM}"})
    teams = ("the red team", "the blue team")
    hosts = await asyncio.gather(*(site.host(TEAM=team) for team in teams))
    aol = plan(
        'Step 1: Hold\nUSE fx.block\nWITH wait_for: "go", label: "held"\n'
        'Step 2: Look\nUSE fx.environment\nWITH name: "TEAM"'
    )
    runs = await asyncio.gather(
        *(host.call("run_workflow", aol=aol, wait_seconds=0) for host in hosts), hosts[0].call("get_status")
    )
    await site.called("held", 2)

    assert sorted(worker.environ()["TEAM"] for worker in site.workers()) == sorted(teams)
    site.let_go()
    assert [(await settle(hosts[0], run))["state"] for run in runs[:2]] == ["succeeded"] * 2


async def test_a_faulty_configuration_holds_up_a_run_that_was_answered_and_no_other(site):
    host = await site.host()
    going = await host.call("run_workflow", aol=three_steps("effect"), wait_seconds=0)
    waiting = await settle(host, await host.call("run_workflow", aol=plan('Step 1: Ask\nAPPROVE "Well?"')))
    await site.called("long")
    (worker,) = site.workers()
    worker.suspend()
    await host.call("approve", run_id=waiting["run_id"], question_id="q1", decision="approve", wait_seconds=0)
    site.home.config.write_text("{", encoding="utf-8")
    worker.resume()

    assert "config.json" in (await settle(host, waiting))["error"]["message"]
    site.let_go()
    assert (await settle(host, going))["state"] == "succeeded"
    site.configure()
    assert (await settle(host, waiting))["state"] == "succeeded"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows sends Ctrl-C to a whole console")
async def test_ctrl_c_ends_the_extensions_and_says_how_to_resume(site):
    # A shell starts background jobs, such as a test suite, with SIGINT ignored.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    process = await site.start("run", site.file(three_steps("put")), preexec_fn=heed)
    await site.called("long")
    family = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signal.SIGINT)
    code, output = await finish(process)

    assert code == 130
    assert family
    await eventually(lambda: not any(map(is_running, family)))
    site.let_go()
    code, output = await site.command(*re.search(r"`paws (resume \S+)`", output)[1].split())
    assert code == 0
    assert "The last step to succeed was 1." in output
    assert site.calls() == ["before", "long", "long", "after"]
