import asyncio
import json
import os
import sys
import time
from types import SimpleNamespace

import pytest
from mcp import Client

from paws.fronts.mcp.context import ServerContext
from paws.fronts.mcp.server import build_server
from paws.service.triggers import folder, following, manage
from paws.service.triggers.folder import WatchedFolder
from paws.service.triggers.reach import Reach
from paws_aol.aol_parser import parse_plan
from paws_schemas.errors import PawsError
from tests.support.engine import plan
from tests.support.host import write_config
from tests.support.serving import Person, call

DOES = "Step 1: Do\nUSE t.do\nWITH value: n"
WITH_N = {"inputs": "n: 0"}
TAKES_A_FILE = {"logic": "Step 1: Do\nUSE t.do\nWITH value: file.name", "inputs": "resource file: required"}


@pytest.fixture
def clock(monkeypatch):
    """The clock that schedules are followed by. `looked` waits until it has been read twice more."""
    clock = SimpleNamespace(ahead=0, looks=0)

    def now():
        clock.looks += 1
        return time.time() + clock.ahead

    async def looked(engine):
        wanted = clock.looks + 3
        await engine.eventually(lambda: clock.looks >= wanted)

    clock.looked = looked
    monkeypatch.setattr(following, "time", SimpleNamespace(time=now))
    return clock


async def test_missed_slots_are_made_up_once_and_setting_the_clock_back_repeats_none(engine, clock):
    engine.save(DOES, **WITH_N)
    await engine.add(every="1h", inputs={"n": "7"})
    await engine.start_daemon()
    await engine.start_daemon()
    for hours, runs in ((0.5, 0), (1.1, 1), (0.5, 1), (1.1, 1), (9.5, 2), (10.1, 3), (0.5, 3), (2.1, 3), (3.1, 4)):
        clock.ahead = hours * 3600
        await clock.looked(engine)
        assert len(await engine.runs()) == runs, hours
    await engine.trigger(lambda each: each.last_outcome == "succeeded" and not each.queued)
    assert engine.tools.values() == [7] * 4


async def test_slots_do_not_pile_up_behind_a_question(engine, clock):
    engine.save('Step 1: Ask\nAPPROVE "Go?"')
    await engine.add(every="1h")
    clock.ahead = 3700
    await engine.start_daemon()
    await engine.trigger(lambda each: each.last_outcome == "waiting")
    for _ in range(4):
        clock.ahead += 3600
        await clock.looked(engine)
    assert (await engine.trigger()).queued == 1


async def test_a_trigger_that_keeps_failing_pauses_and_notifies(engine, tmp_path):
    told = tmp_path / "told"
    notify = [sys.executable, "-c", f"open({str(told)!r}, 'a').write(input() + '\\n')"]
    write_config(engine.service.home.root, notify={"command": notify})
    engine.save('STOP "Out of paper"', **WITH_N)
    await engine.add(webhook=True)
    for number in range(4):
        await engine.post("/hooks/t", json={"n": number})
    await engine.start_daemon()
    paused = await engine.trigger(lambda each: each.paused)
    assert (paused.last_outcome, "Out of paper" in paused.reason) == ("failed", True)
    notices = await engine.eventually(
        lambda: [each for each in told.read_text().splitlines() if '"trigger"' in each] if told.exists() else None
    )
    assert json.loads(notices[0])["reason"] == paused.reason
    assert (await engine.post("/hooks/t")).status_code == 409


async def test_a_slot_whose_run_cannot_be_made_is_tried_again(engine, clock):
    engine.save(DOES, **WITH_N)
    await engine.add(every="1h")
    engine.save("Step 1: Do\nUSE t.gone")
    clock.ahead = 3700
    await engine.start_daemon()
    assert "gone" in (await engine.trigger(lambda each: each.last_outcome == "not_started")).last_error
    engine.save(DOES, **WITH_N)
    clock.ahead += following.RETRY_SECONDS
    await engine.trigger(lambda each: each.last_outcome == "succeeded")


@pytest.mark.parametrize(("overlap", "at_once", "in_all"), [("queue", 1, 3), ("skip", 1, 1), ("allow", 3, 3)])
async def test_overlap_decides_what_happens_beside_an_unfinished_run(engine, overlap, at_once, in_all):
    _, leave = engine.tools.gate("do")
    engine.save(DOES, **WITH_N)
    await engine.add(webhook=True, overlap=overlap)
    await engine.start_daemon()
    replies = [(await engine.post("/hooks/t", json={"n": number})).json() for number in range(3)]
    await engine.eventually(lambda: len(engine.tools.calls) == at_once)
    assert (await engine.trigger()).queued == in_all - at_once
    leave.set()
    for reply in replies[:in_all]:
        assert (await engine.until(reply["run_id"])).state == "succeeded"
    assert engine.tools.values() == list(range(in_all))


async def test_removing_a_trigger_cancels_only_the_runs_that_have_not_begun(engine):
    entered, leave = engine.tools.gate("do")
    engine.save(DOES, **WITH_N)
    await engine.add(webhook=True)
    ids = [(await engine.post("/hooks/t")).json()["run_id"] for _ in range(2)]
    await entered.wait()
    await manage.remove_trigger(engine.service, "t")
    leave.set()
    assert [(await engine.until(each)).state for each in ids] == ["succeeded", "cancelled"]


async def test_one_idempotency_key_makes_one_run(engine):
    engine.save(DOES, **WITH_N)
    await engine.add(webhook=True)
    replies = await asyncio.gather(*(engine.post("/hooks/t", "k", json={"n": 1}) for _ in range(5)))
    assert {(each.status_code, each.json()["run_id"]) for each in replies} == {(202, (await engine.runs())[0].run_id)}
    assert (await engine.post("/hooks/t", "k", json={"n": 2})).status_code == 409
    assert len(await engine.runs()) == 1


async def test_a_faulty_delivery_is_told_why_and_neither_starts_nor_pauses_anything(engine):
    engine.save(DOES, inputs='n: 0\nfixed: ""\nresource file: nothing')
    await engine.add(webhook=True, inputs={"fixed": "mine"})
    for path, request, status, words in [
        ("/hooks/t", {"headers": {"Authorization": "Bearer wrong"}}, 401, "token"),
        ("/hooks/other", {}, 401, "token"),
        ("/api/runs", {}, 404, "nothing"),
        ("/hooks/t", {"content": "{"}, 400, "not JSON"),
        ("/hooks/t", {"content": '{"n": 1e999}'}, 400, "number"),
        ("/hooks/t", {"content": "[" * 60 + "]" * 60}, 400, "nested"),
        ("/hooks/t", {"content": "[" * 300 + "]" * 300}, 400, "nested more than 50"),
        ("/hooks/t", {"json": [1]}, 400, "not a JSON object"),
        ("/hooks/t", {"json": {"m": 1}}, 400, "no input `m`"),
        ("/hooks/t", {"json": {"n": "many"}}, 400, "`n`"),
        ("/hooks/t", {"json": {"fixed": "theirs"}}, 400, "set by the trigger"),
        ("/hooks/t", {"json": {"file": __file__}}, 400, "link"),
        ("/hooks/t", {"json": {"n": "1" * 1_000_000}}, 413, "larger"),
    ]:
        reply = await engine.post(path, **request)
        assert (reply.status_code, words in reply.json()["error"]["message"]) == (status, True), reply.text
    assert (await engine.runs(), (await engine.trigger()).state) == ([], "active")


async def test_each_file_is_taken_once_through_restarts_and_renames_and_again_when_it_changes(engine, tmp_path):
    async def taken(*names):
        await engine.eventually(lambda: len(engine.tools.calls) >= len(names))
        assert engine.tools.values() == list(names)

    engine.save(**TAKES_A_FILE)
    await engine.add(watch=str(tmp_path), pattern="*.pdf")
    for name in ("SCAN é.PDF", "notes.txt", ".hidden.pdf", "~$lock.pdf", "late.pdf", "late.pdf.part"):
        (tmp_path / name).write_text("1", encoding="utf-8")
    await engine.start_daemon()
    await taken("SCAN é.PDF")
    await engine.stop_daemon()
    (tmp_path / "SCAN é.PDF").rename(tmp_path / "renamed.pdf")
    (tmp_path / "late.pdf.part").replace(tmp_path / "late.pdf")
    await engine.start_daemon()
    await taken("SCAN é.PDF", "late.pdf")
    (tmp_path / "late.pdf").write_text("22", encoding="utf-8")
    await taken("SCAN é.PDF", "late.pdf", "late.pdf")


def test_a_file_is_not_ready_while_it_grows_whatever_its_own_time_says(tmp_path, monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(folder, "time", clock)
    (tmp_path / "deep").mkdir()
    watched, file = WatchedFolder(tmp_path, "**/*.csv", tmp_path / "home"), tmp_path / "deep" / "a.csv"
    for size in range(3):
        file.write_bytes(b"x" * size)
        os.utime(file, (1, 1))
        assert watched.scan() == []
        clock.now += folder.QUIET_SECONDS
    assert [each.path for each in watched.scan()] == [file]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "Nothing says when"),
        ({"every": "1h", "webhook": True}, "Both every and webhook"),
        ({"every": "15"}, "15min"),
        ({"every": "0s"}, "from one second"),
        ({"cron": "0 8 * * *", "timezone": "Europe/Berln"}, "Europe/Berlin"),
        ({"every": "1h", "pattern": "*"}, "only with watch"),
        ({"watch": "/no/such/folder"}, "no folder"),
        ({"watch": ".", "inputs": {"n": 1}}, "no resource"),
        ({"every": "1h"}, "`n` is required"),
        ({"webhook": True, "inputs": {"m": 1}}, "no input `m`"),
        ({"webhook": True, "name": "a/b"}, "cannot be the name"),
    ],
)
async def test_a_trigger_that_could_not_work_is_refused_when_it_is_added(engine, options, words):
    engine.save(DOES, inputs="n: required")
    with pytest.raises(PawsError, match=words):
        await engine.add(**options)
    assert (await manage.list_triggers(engine.service)).triggers == []


ASKS_THEN_DOES = 'Step 1: Ask\nAPPROVE "Go?"\nStep 2: Do\nUSE t.do\nWITH value: 1'


@pytest.mark.parametrize(
    ("edited", "provider", "widened"),
    [
        (ASKS_THEN_DOES.replace("value: 1", "value: 2 # more"), "t: read-only\nLIMIT 4 calls", []),
        (f"{ASKS_THEN_DOES}\nUNDO USING t.put", "t: execute\nLIMIT 5 calls", ["call t.put"]),
        (f"{ASKS_THEN_DOES}\nStep 3: Again\nUSE t.do", "t: execute\nLIMIT 5 calls", ["call t.do in more places"]),
        ("Step 2: Do\nUSE t.do", "t: execute", ["go on with fewer approvals", "pass its earlier LIMIT of calls"]),
    ],
)
def test_only_more_reach_counts_as_widening(edited, provider, widened):
    agreed = Reach.of(parse_plan(plan(ASKS_THEN_DOES, "t: execute\nLIMIT 5 calls")))
    assert Reach.of(parse_plan(plan(edited, provider))).beyond(agreed) == widened


@pytest.mark.parametrize("decision", ["approve", "reject"])
async def test_a_widened_plan_waits_for_a_person_whose_answer_covers_later_runs(engine, decision):
    engine.save("Step 1: Look\nUSE t.read")
    await engine.add(webhook=True)
    engine.save(DOES, **WITH_N)
    asking = await engine.until((await engine.post("/hooks/t")).json()["run_id"])
    assert (asking.questions[0].human_only, "call t.do" in asking.questions[0].message) == (True, True)
    assert engine.tools.calls == []
    await engine.answer(asking, decision)
    later = await engine.post("/hooks/t")
    if decision == "approve":
        assert (await engine.until(later.json()["run_id"])).state == "succeeded"
    else:
        assert (later.status_code, engine.tools.calls) == (409, [])


async def test_an_agent_cannot_make_a_trigger_active_by_itself(engine):
    engine.save(DOES, **WITH_N)
    async with ServerContext(engine.service) as context, Client(build_server(context)) as client:
        asking = await call(client, "schedule_workflow", workflow="job", name="t", cron="0 8 * * 1-5", timezone="UTC")
        assert "At 08:00 on Monday through Friday (UTC)" in asking["questions"][0]["message"]
        answer = {"run_id": asking["run_id"], "question_id": "q1", "decision": "approve"}
        assert (await client.call_tool("approve", answer)).is_error
        assert (await engine.trigger()).state == "unapproved"
        await engine.answer(await engine.until(asking["run_id"]))
        assert (await call(client, "schedule_workflow", action="list"))["triggers"][0]["next_time"][
            11:
        ] == "08:00:00+00:00"
        await call(client, "schedule_workflow", action="pause", name="t")
        again = await call(client, "schedule_workflow", action="resume", name="t")
        assert (again["questions"][0]["human_only"], (await engine.trigger()).state) == (True, "paused")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_run_from_a_chat_becomes_a_webhook_with_one_form_and_a_no_leaves_no_trigger(engine, mode):
    proven = await engine.run(plan(DOES, **WITH_N))
    person, request = Person({"decision": "reject"}, {"decision": "approve"}), {"name": "t", "webhook": True}
    async with (
        ServerContext(engine.service) as context,
        Client(build_server(context), elicitation_callback=person, mode=mode) as client,
    ):
        assert (await call(client, "schedule_workflow", run_id=proven.run_id, **request))["state"] == "cancelled"
        assert (await manage.list_triggers(engine.service)).triggers == []
        engine.token = (await call(client, "schedule_workflow", run_id=proven.run_id, **request))["token"]
    assert (await engine.post("/hooks/t")).status_code == 202
