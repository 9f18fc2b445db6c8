import asyncio

import pytest
from mcp import types

from tests.support.engine import Fails, plan
from tests.support.fixture_server import until
from tests.support.serving import ASKS, Person, call

YES = {"decision": "approve"}


@pytest.fixture
def opened(monkeypatch):
    """The questions that the page was opened at, in place of a browser."""
    pages = []

    async def open_page(home, run_id, question_id):
        pages.append((run_id, question_id))
        return True

    monkeypatch.setattr("paws.service.page_opening.open_page", open_page)
    return pages


async def raw_call(client, tool, arguments, **more):
    return await client.session.call_tool(tool, arguments, allow_input_required=True, **more)


async def test_a_person_releases_a_human_only_question_in_one_call(engine, connect, mode, opened):
    engine.configure(approvals="human")
    person = Person(YES)
    async with connect(mode=mode, elicitation_callback=person) as client:
        status = await call(client, "run_workflow", aol=ASKS)
        assert len((await call(client, "get_status"))["runs"]) == 1
    assert status["results"] == {"shipped": True}
    (form,) = person.forms
    assert "Ship it?" in form.message and "crate 7" in form.message
    assert [each.payload["channel"] for each in await engine.events(status["run_id"], "ANSWER")] == ["elicitation"]
    assert not opened


@pytest.mark.parametrize("reply", ["decline", "cancel", "accept", {}, {"decision": "skip"}, {"decision": "replan"}])
async def test_a_form_without_a_usable_choice_leaves_the_question_open(connect, mode, reply):
    person = Person(reply)
    async with connect(mode=mode, elicitation_callback=person) as client:
        status = await call(client, "run_workflow", aol=ASKS)
        again = await call(client, "get_status", run_id=status["run_id"], wait_seconds=5)
    assert again["state"] == "waiting" and len(again["questions"]) == 1
    assert "find out what they want" in status["next"]
    assert len(person.forms) == 1


async def test_choosing_reject_cancels_the_run(connect, mode):
    async with connect(mode=mode, elicitation_callback=Person({"decision": "reject"})) as client:
        assert (await call(client, "run_workflow", aol=ASKS))["state"] == "cancelled"


async def test_the_agents_approval_of_a_human_only_question_asks_the_person(engine, connect, mode):
    engine.configure(approvals="human")
    person = Person("cancel", "cancel", YES)
    async with connect(mode=mode, elicitation_callback=person) as client:
        status = await call(client, "run_workflow", aol=ASKS)
        answer = {"run_id": status["run_id"], "question_id": status["questions"][0]["question_id"], **YES}
        assert (await call(client, "approve", **answer))["state"] == "waiting"
        assert (await call(client, "approve", **answer))["state"] == "succeeded"
    assert len(person.forms) == 3


async def test_forms_take_text_and_stand_in_for_a_failed_output(engine, connect, mode):
    engine.tools.script("broken", Fails())
    logic = """
        Step 1: Ask
        ASK "Which port?"
        SAVE AS port
        Step 2: Fail
        USE t.broken
        SAVE AS made
        IF it fails THEN ask the user
        RESULT port: port, made: made"""
    person = Person({"value": "Kiel"}, {"decision": "answer", "value": '{"n": 2}'})
    async with connect(mode=mode, elicitation_callback=person) as client:
        assert (await call(client, "run_workflow", aol=plan(logic)))["results"] == {"port": "Kiel", "made": {"n": 2}}


async def test_many_questions_do_not_use_up_the_clients_rounds(connect):
    aol = plan('Step 1: All\nREPEAT 12 TIMES, NUMBERED n\nStep 1.1: One\nAPPROVE "Number {n}?"\nEND')
    person = Person(YES)
    async with connect(elicitation_callback=person) as client:
        status = await call(client, "run_workflow", aol=aol)
        for _ in range(3):
            status = await call(client, "get_status", run_id=status["run_id"], wait_seconds=30)
    assert (status["state"], len(person.forms)) == ("succeeded", 12)


async def test_only_the_reply_to_a_form_that_was_put_counts_and_only_once(engine, connect):
    engine.configure(approvals="human")
    accept, cancel = types.ElicitResult(action="accept", content=YES), types.ElicitResult(action="cancel")
    async with connect(elicitation_callback=Person(YES)) as client:
        asked, other = [await raw_call(client, "run_workflow", {"aol": ASKS}) for _ in range(2)]
        (key,) = asked.input_requests

        async def reply(state, replies):
            arguments = {"aol": ASKS, "wait_seconds": 0}
            return await raw_call(client, "run_workflow", arguments, request_state=state, input_responses=replies)

        await reply(asked.request_state, {"q1": accept})
        await reply(other.request_state, {key: accept})
        await reply(asked.request_state, {key: cancel})
        await reply(asked.request_state, {key: accept})
    async with connect(elicitation_callback=Person(YES)) as client:  # as after a restart
        await reply(other.request_state, dict.fromkeys(other.input_requests, accept))
        runs = (await call(client, "get_status"))["runs"]
    assert [await engine.events(run["run_id"], "ANSWER") for run in runs] == [[], []]


@pytest.mark.parametrize("transport", ["http", "sse"])
async def test_a_slow_person_does_not_hold_the_call_and_is_still_heard(served, transport):
    decided = asyncio.Event()

    async def slowly():
        await decided.wait()
        return YES

    person = Person(slowly)
    async with served.client(transport, mode="legacy", elicitation_callback=person) as client:
        run_id = (await call(client, "run_workflow", aol=ASKS, wait_seconds=0))["run_id"]
        while not person.forms:
            await call(client, "get_status", run_id=run_id, wait_seconds=0.2)
        assert "in a form" in (await call(client, "get_status", run_id=run_id, wait_seconds=0.2))["next"]
        decided.set()
        assert (await call(client, "get_status", run_id=run_id, wait_seconds=30))["state"] == "succeeded"
    assert len(person.forms) == 1


async def test_another_paws_is_not_taken_for_a_person(engine, connect):
    engine.configure(approvals="human")
    person = Person(YES)
    async with connect(elicitation_callback=person) as client:
        result = await client.call_tool("run_workflow", {"aol": ASKS}, meta={"paws/idempotencyKey": "k"})
    assert result.structured_content["questions"] and not person.forms


async def test_without_forms_the_page_opens_once_unless_switched_off(engine, connect, opened):
    async with connect() as client:
        await call(client, "run_workflow", aol=ASKS)
        engine.configure(approvals="human", openPage=False)
        await call(client, "run_workflow", aol=ASKS)
        await call(client, "list_extensions")
        engine.configure(approvals="human")
        status = await call(client, "run_workflow", aol=ASKS)
        run_id, question_id = status["run_id"], status["questions"][0]["question_id"]
        await until(lambda: opened)
        refused = await client.call_tool("approve", {"run_id": run_id, "question_id": question_id, **YES})
        await call(client, "get_status", run_id=run_id)
    assert refused.structured_content["error"]["code"] == "human_only"
    assert opened == [(run_id, question_id)]


async def test_progress_rises_while_a_call_waits(engine, connect, mode):
    _, leave = engine.tools.gate("slow")
    reports = []

    async def heard(progress, total, message):
        reports.append((progress, total, message))
        if message == "Take long":
            leave.set()

    aol = plan("Step 1: Be quick\nUSE t.read\nStep 2: Take long\nUSE t.slow")
    async with connect(mode=mode) as client:
        result = await client.call_tool("run_workflow", {"aol": aol}, progress_callback=heard)
    assert result.structured_content["state"] == "succeeded"
    amounts = [each[0] for each in reports]
    assert amounts == sorted(set(amounts))
    assert (1, 2) in [(int(progress), total) for progress, total, message in reports if message == "Take long"]
