"""One worker, a shared folder and a real Temporal server."""

import asyncio
import hashlib
import json
import secrets
import shutil
import uuid
from pathlib import Path
from types import SimpleNamespace

import pytest

import paws
from paws.config.home import Home
from paws.runtime.setup import Setup
from paws_schemas.calls import ToolCall
from paws_schemas.errors import PawsError
from tests.fleet.helpers import called, calls, connect, events, eventually, histories, only_run, plan, running
from tests.support.fixture_server import fixture_entry, png, until
from tests.support.fleet import Worker, make_home

SECRET = "worker-key-" + secrets.token_hex(8)
REMOTE = {"fx": {"remote": True}, "files": {"remote": True}}


@pytest.fixture(scope="module")
def fleet(temporal, tmp_path_factory):
    folder = tmp_path_factory.mktemp("calls")
    (folder / "store").mkdir()
    settings = {"address": temporal.address, "store": str(folder / "store"), "heartbeatSeconds": 60}
    entry = fixture_entry(folder / "fx", env={"KEY": "${WORKER_KEY}"}, approve=["flaky"], maxConcurrent=1)
    with Worker(make_home(folder / "worker", settings, {"fx": entry}), "fx", "files", WORKER_KEY=SECRET) as worker:
        yield SimpleNamespace(settings=settings, fx=folder / "fx", store=folder / "store", worker=worker.ready())


@pytest.fixture
def home(fleet, tmp_path):
    return make_home(tmp_path / "home", fleet.settings, REMOTE)


@pytest.fixture
def by_hand(home, tmp_path):
    """The port itself, and a call for it."""

    def call(tool, **arguments):
        return ToolCall("fx", tool, arguments, tmp_path, str(uuid.uuid4()))

    return Setup(Home(home)).fleet, call


async def test_files_and_folders_are_changed_as_they_would_be_locally(fleet, home):
    aol = plan(
        'USE files.write | WITH path: "notes/a b.txt", content: "één" | SAVE AS note',
        'USE files.append | WITH path: note, content: " two"',
        'USE files.copy | WITH source: "notes", destination: "kept"',
        'USE files.move | WITH source: "notes", destination: "moved"',
        'USE files.list | WITH path: ".", pattern: "**/*.txt" | SAVE AS listed',
        'USE files.read | WITH path: "kept/a b.txt" | SAVE AS text',
        result="listed: listed, text: text",
    )
    status = await paws.run_workflow(aol=aol, home=home)
    workspace = Path(status.workspace)
    assert status.results["text"] == "één two"
    assert [each["path"] for each in status.results["listed"]] == [
        str(workspace / folder / "a b.txt") for folder in ("kept", "moved")
    ]
    assert (workspace / "moved/a b.txt").read_text(encoding="utf-8") == "één two"
    assert not (workspace / "notes").exists()
    await until(lambda: not any((fleet.worker.home / "workspace").iterdir()))


async def test_no_secret_leaves_the_worker_and_no_content_enters_the_history(fleet, home, temporal):
    aol = plan(
        'USE fx.environment | WITH name: "KEY" | SAVE AS key',
        f'USE files.write | WITH path: "leak.txt", content: "private words {SECRET}" | SAVE AS leak',
        f'USE fx.progress | WITH steps: 4, seconds: 1.5, message: "using {SECRET}"',
        "USE fx.picture | WITH side: 200 | SAVE AS picture",
        "USE fx.big | WITH size: 5000000 | SAVE AS big",
        "USE fx.echo | WITH value: big | SAVE AS again | CHECK again is big",
        result="key: key.value, leak: leak, picture: picture",
    )
    status = await paws.run_workflow(aol=aol, home=home)
    assert status.results["key"] == "[paws-secret:WORKER_KEY]"
    assert Path(status.results["leak"]["path"]).read_bytes() == b"private words [paws-secret:WORKER_KEY]"
    assert Path(status.results["picture"]["path"]).read_bytes() == png(200)
    reports = [event.payload for event in await events(home, "PROGRESS")]
    assert any((each["total"], each["message"]) == (4, "using [paws-secret:WORKER_KEY]") for each in reports)

    sent = [event.payload for event in await events(home, "ACTION_START")]

    async def all_listed():
        kept = await histories(temporal.address)
        return kept if all(each["remote"]["call"] in kept for each in sent) else None

    kept = await eventually(all_listed)
    assert len(sent) == 6
    for each in sent:
        history = kept[each["remote"]["call"]]
        assert each["remote"]["call"].startswith(each["idempotency_key"])
        assert each["remote"]["request"].encode() in history
        assert len(history) < 5000
        assert not any(part in history for part in (SECRET.encode(), b"private words", b"PNG", b"xxxxxxxx"))


async def test_a_call_goes_on_while_paws_is_down_and_is_attached_to(fleet, home):
    async with running(plan('USE fx.effect | WITH label: "attach", wait_for: "attach"'), home):
        await called(fleet.fx, "attach")
    resuming = asyncio.create_task(paws.resume(only_run(home), home=home))

    async def claimed_again():
        return len(await events(home, "RUN_CLAIMED")) == 2

    await eventually(claimed_again)
    (fleet.fx / "attach").touch()
    assert (await resuming).state == "succeeded"
    assert len(calls(fleet.fx, "attach")) == len(await events(home, "ACTION_START")) == 1
    assert not await events(home, "IN_DOUBT", "QUESTION")


async def test_a_result_that_came_while_paws_was_down_is_collected_even_without_temporal(fleet, home):
    aol = plan('USE fx.effect | WITH label: "late", wait_for: "late" | SAVE AS got', result="got: got")
    async with running(aol, home):
        await called(fleet.fx, "late")
    (fleet.fx / "late").touch()
    (start,) = await events(home, "ACTION_START")
    await until((fleet.store / "calls" / start.payload["remote"]["call"] / "reply").exists, 180)
    make_home(home, fleet.settings | {"namespace": "one-without-that-history"}, REMOTE)
    assert (await paws.resume(only_run(home), home=home)).results == {"got": {"label": "late"}}
    assert len(calls(fleet.fx, "late")) == 1


async def test_a_run_that_cannot_read_the_store_is_put_aside_and_loses_nothing(fleet, home, tmp_path):
    async with running(plan('USE fx.effect | WITH label: "aside", wait_for: "aside"'), home):
        await called(fleet.fx, "aside")
    make_home(home, fleet.settings | {"store": str(tmp_path / "unmounted")}, REMOTE)
    with pytest.raises(PawsError, match=r"cannot be opened.*paws resume"):
        await paws.resume(only_run(home), home=home)
    make_home(home, fleet.settings, REMOTE)
    (fleet.fx / "aside").touch()
    assert (await paws.resume(only_run(home), home=home)).state == "succeeded"
    assert len(calls(fleet.fx, "aside")) == 1


async def test_a_worker_does_not_run_a_call_that_another_has_claimed(fleet, home, by_hand):
    from paws.runtime.fleet.workflows import CALL

    port, make = by_hand
    receipt = await port.pack(make("effect", label="claimed"), "execute", approved=False)
    (notes := fleet.store / "calls" / receipt["call"]).mkdir(parents=True)
    (notes / "claim").write_text("another worker", encoding="ascii")
    client = await connect(fleet.settings["address"])
    assert await client.execute_workflow(CALL, args=[receipt, 60, 1], id=receipt["call"], task_queue="paws.fx") == ""
    assert not calls(fleet.fx, "claimed")


async def test_a_call_whose_input_never_arrives_fails_without_doubt(fleet, by_hand, tmp_path):
    port, make = by_hand
    (tmp_path / "input.txt").write_bytes(content := secrets.token_bytes(20))
    call = make("effect", label="input.txt")
    receipt = await port.pack(call, "execute", approved=False)
    next(fleet.store.glob(f"blobs/*/{hashlib.sha256(content).hexdigest()}")).write_bytes(b"rotten")
    result = await port.deliver(receipt, call, resumed=False)
    assert (result.outcome, result.code, calls(fleet.fx, "input.txt")) == ("failed", "not_sent", [])
    assert "file input.txt" in result.error


async def test_a_call_that_was_logged_but_never_started_is_sent_once(fleet, by_hand):
    port, make = by_hand
    call = make("effect", label="unsent")
    receipt = await port.pack(call, "execute", approved=False)
    for _ in range(2):
        assert (await port.deliver(receipt, call, resumed=True)).value == {"label": "unsent"}
    assert [record["key"] for record in calls(fleet.fx, "unsent")] == [call.idempotency_key]


async def test_a_call_whose_every_record_has_expired_is_in_doubt_and_not_sent(fleet, by_hand):
    port, make = by_hand
    call = make("effect", label="expired")
    receipt = await port.pack(call, "execute", approved=False)
    await port.deliver(receipt, call, resumed=False)
    shutil.rmtree(fleet.store / "calls" / receipt["call"])
    next(fleet.store.glob(f"blobs/*/{receipt['request']}")).unlink()
    result = await port.deliver(receipt, call, resumed=True)
    assert (result.outcome, result.code, len(calls(fleet.fx, "expired"))) == ("unknown", "record_expired", 1)


@pytest.mark.parametrize("owned", [True, False])
async def test_cancelling_the_run_cancels_its_call(fleet, home, owned):
    label = f"cancel {owned}"
    async with running(plan(f'USE fx.effect | WITH label: "{label}", wait_for: "never"'), home) as run:
        await called(fleet.fx, label)
        if not owned:
            run.cancel()
            await asyncio.wait([run])
        assert (await paws.cancel_workflow(only_run(home), home=home)).state == "cancelled"
    await called(fleet.fx, label, event="cancelled")


async def test_a_call_that_is_cancelled_in_the_queue_never_runs(fleet, home, by_hand):
    port, make = by_hand
    blocker = make("effect", label="blocker", wait_for="unblock")
    blocking = asyncio.create_task(port.deliver(await port.pack(blocker, None, approved=False), blocker, resumed=False))
    await called(fleet.fx, "blocker")
    # The checker gets its answer although the worker's only place is taken.
    async with running(plan('USE fx.effect | WITH label: "queued"'), home):
        await until(lambda: any(home.glob("workspace/*/plan.aol")), 180)
        await eventually(lambda: events(home, "ACTION_START"))
        await paws.cancel_workflow(only_run(home), home=home)
    (fleet.fx / "unblock").touch()
    await blocking
    after = make("effect", label="after")
    await port.deliver(await port.pack(after, None, approved=False), after, resumed=False)
    assert not calls(fleet.fx, "queued")


async def test_a_servers_question_reaches_the_person(home):
    async with running(plan('USE fx.elicit | WITH message: "Colour?" | SAVE AS got', result="got: got"), home) as run:
        await until(lambda: any(home.glob("workspace/*/plan.aol")), 180)
        (asked,) = await eventually(lambda: events(home, "QUESTION"))
        assert asked.payload["message"] == "Colour?"
        await paws.approve(only_run(home), asked.payload["question_id"], "answer", value={"answer": "red"}, home=home)
        assert (await run).results == {"got": {"action": "accept", "answer": "red"}}


async def test_what_a_worker_wants_approved_is_asked_of_a_person_and_refused_without(fleet, home, by_hand):
    status = await paws.run_workflow(aol=plan('USE fx.flaky | WITH times: 0, label: "guarded"'), home=home)
    (question,) = status.questions
    assert (question.kind, question.human_only) == ("approval", True)

    port, make = by_hand
    call = make("flaky", times=0, label="guarded")
    result = await port.deliver(await port.pack(call, "execute", approved=False), call, resumed=False)
    assert (result.code, calls(fleet.fx, "guarded")) == ("refused", [])

    assert (await paws.approve(status.run_id, question.question_id, home=home)).state == "succeeded"


async def test_a_granted_file_is_lent_but_the_worker_writes_only_where_it_may(fleet, tmp_path):
    granted = tmp_path / "granted"
    granted.mkdir()
    (granted / "in.txt").write_text("lent", encoding="utf-8")
    home = make_home(tmp_path / "home", fleet.settings, REMOTE, folders={"write": [str(granted)]})
    aol = plan(
        f"USE files.list | WITH path: {json.dumps(str(granted))} | SAVE AS listed",
        "USE files.read | WITH path: first of listed",
        f'USE files.write | WITH path: {json.dumps(str(granted / "out.txt"))}, content: "no"'
        ' | IF the call fails THEN stop "{feedback}"',
    )
    status = await paws.run_workflow(aol=aol, home=home)
    listed, read = (event.payload["value"] for event in await events(home, "SUCCESS"))
    assert ([each["path"] for each in listed], read) == ([str(granted / "in.txt")], "lent")
    assert "On the worker, files.write was refused" in status.error.message
    assert [path.name for path in granted.iterdir()] == ["in.txt"]


async def test_the_checker_knows_the_workers_tools_and_says_when_none_is_serving(fleet, tmp_path):
    home = make_home(tmp_path / "home", fleet.settings, REMOTE | {"gemini": {"remote": True}})
    with pytest.raises(PawsError, match="labell"):
        await paws.run_workflow(aol=plan('USE fx.add | WITH a: 1, b: 2, labell: "x"'), home=home)
    with pytest.raises(PawsError, match=r"No worker is serving `gemini`.*paws worker --temporal --extension gemini"):
        await paws.run_workflow(aol=plan("USE gemini.anything", provider=["gemini"]), home=home)


async def test_a_worker_with_another_store_is_noticed_before_the_run(fleet, tmp_path):
    home = make_home(tmp_path / "home", fleet.settings | {"store": str(tmp_path)}, REMOTE)
    with pytest.raises(PawsError, match=r"the same temporal\.store"):
        await paws.run_workflow(aol=plan("USE fx.effect"), home=home)
