"""Calls to one long-lived stdio server."""

import asyncio
import json
from pathlib import Path

import pytest

from paws_schemas.errors import PawsError
from tests.support.fixture_server import fixture_entry, png, read_ledger, until

SECRET = "s3cr3t/value+of-the-test"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fixture")


@pytest.fixture(scope="module")
def fx(module_bench, folder):
    entry = fixture_entry(folder, "--page-size", "4", env={"TOKEN": "${TOKEN}"}, timeoutSeconds=60)
    return module_bench({"fx": entry}, {"TOKEN": SECRET})


async def test_every_page_of_tools_is_listed_with_its_annotations(fx):
    tools = (await fx.spec()).tools
    assert len(tools) > 12
    assert [(tools[name].read_only, tools[name].repeatable) for name in ("echo", "put", "effect")] == [
        (True, True),
        (False, True),
        (False, False),
    ]


async def test_a_call_carries_its_workspace_and_key(fx, folder):
    assert await fx.value("fx.effect", {"label": "夜"}, key="the-key") == {"label": "夜"}
    record = read_ledger(folder, "effect")[-1]
    assert (record["key"], record["workspace"]) == ("the-key", str(fx.workspace()))


async def test_parallel_calls_each_get_their_own_answer(fx):
    assert await asyncio.gather(*(fx.value("fx.add", {"a": n, "b": 1}) for n in range(50))) == list(range(1, 51))


async def test_a_tool_error_is_a_failure_in_its_own_words(fx):
    meta = {"paws/retryAfter": 7, "paws/needsUser": True, "paws/tokens": 12}
    result = await fx.call("fx.fail", {"message": f"Bad key {SECRET}", "meta": meta})
    assert (result.outcome, result.error) == ("failed", "Bad key [paws-secret:TOKEN]")
    assert (result.retry_after, result.needs_user, result.tokens) == (7, True, 12)


async def test_a_protocol_error_and_an_unknown_tool_are_failures(fx):
    refused = await fx.call("fx.refuse", {"code": -32602, "message": "Not that."})
    assert (refused.outcome, refused.error) == ("failed", "Not that.")
    assert (await fx.call("fx.nonesuch")).outcome == "failed"


@pytest.mark.parametrize("value", [object(), {"\ud800": "\ud800"}])
async def test_arguments_that_are_not_json_fail_unsent(fx, folder, value):
    before = len(read_ledger(folder))
    result = await fx.call("fx.echo", {"value": value})
    assert (result.outcome, result.code) == ("failed", "not_sent")
    assert len(read_ledger(folder)) == before


async def test_nan_among_the_arguments_is_sent_as_null(fx):
    assert await fx.value("fx.echo", {"value": [float("nan")]}) == [None]


async def test_an_unknown_extension_is_refused_with_the_nearest(fx):
    with pytest.raises(PawsError, match="Did you mean `files`"):
        await fx.call("filez.read")


async def test_a_picture_becomes_a_file_in_the_workspace(fx):
    first, second = [await fx.value("fx.picture", key="same") for _ in range(2)]
    assert first["path"] != second["path"]
    assert Path(first["path"]).parent == fx.workspace()
    assert Path(first["path"]).read_bytes() == png()


async def test_progress_arrives_in_order_and_masked(fx):
    seen = []
    await fx.value("fx.progress", {"steps": 2, "message": SECRET}, on_progress=lambda *told: seen.append(told))
    assert seen == [(1, 2, "[paws-secret:TOKEN]"), (2, 2, "[paws-secret:TOKEN]")]


async def test_a_secret_is_masked_in_values_and_across_reads_of_stderr(fx):
    assert await fx.value("fx.environment", {"name": "TOKEN"}) == {"value": "[paws-secret:TOKEN]"}
    await fx.value("fx.junk", {"text": f"key={SECRET}!\n", "stream": "stderr"})
    log = fx.home.logs / "extension-fx.log"
    await until(lambda: "!" in log.read_text(encoding="utf-8"))
    assert "key=[paws-secret:TOKEN]!" in log.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "text", ["hello\n", "no newline", "\xff\xfe\n", '{"a": 1}\n[1]\n', '{"jsonrpc":"2.0","id":[]}\n']
)
async def test_junk_on_stdout_costs_no_reply(fx, text):
    assert await fx.value("fx.junk", {"text": text}) == "written"


@pytest.mark.parametrize("stream", ["stderr", "stdout"])
async def test_a_flood_is_drained_and_its_log_is_capped(fx, stream):
    assert await fx.value("fx.flood", {"megabytes": 8, "stream": stream}) == "flooded"
    assert 0 < sum(file.stat().st_size for file in fx.home.logs.iterdir()) < 3_000_000


@pytest.mark.parametrize(
    "rest",
    [
        '"result":{"content":[',
        '"result":7}',
        '"result":{"resultType":"complete","content":"text"}}',
        '"result":{"resultType":"complete","content":[],"structuredContent":{"result":7}}}',
    ],
)
async def test_an_unreadable_reply_leaves_the_outcome_unknown(fx, rest):
    result = await fx.call("fx.junk", {"text": '{"jsonrpc":"2.0","id":<id>,' + rest + "\n", "silent": True})
    assert (result.outcome, result.code) == ("unknown", "unreadable_reply")


async def test_half_a_character_on_the_wire_can_be_stored(fx):
    reply = (
        '{"jsonrpc":"2.0","id":<id>,"result":{"resultType":"complete","content":[{"type":"text","text":"a\\ud800"}]}}\n'
    )
    value = await fx.value("fx.junk", {"text": reply, "silent": True})
    assert json.dumps(value, ensure_ascii=False).encode() == '"a\ufffd"'.encode()


async def test_a_reply_over_the_cap_spoils_only_its_own_call(fx, folder):
    other = asyncio.create_task(fx.value("fx.block", {"wait_for": "after-big"}))
    result = await fx.call("fx.big", {"size": 70_000_000})
    assert (result.outcome, result.permanent) == ("unknown", True)
    assert "larger than 64 MB" in result.error
    (folder / "after-big").touch()
    assert await other == {"label": ""}
    assert len(await fx.value("fx.big", {"size": 5_000_000})) == 5_000_000


async def test_a_cancel_reaches_the_server_and_a_read_only_tool_keeps_its_process(fx, folder):
    call = asyncio.create_task(fx.call("fx.block", {"wait_for": "never", "label": "cancel"}, key="cancel"))
    await until(lambda: any(record["key"] == "cancel" for record in read_ledger(folder)))
    call.cancel()
    await until(lambda: any(record["key"] == "cancel" for record in read_ledger(folder, event="cancelled")))
    assert call.cancelled()
    assert await fx.value("fx.echo", {"value": 1}) == 1
    assert len(fx.spawned) == 1


async def test_progress_does_not_extend_the_plans_timeout(fx):
    result = await fx.call("fx.progress", {"steps": 10_000, "seconds": 0.01}, timeout=0.2)
    assert (result.outcome, result.code) == ("unknown", "timeout")
    assert "TIMEOUT" in result.error
