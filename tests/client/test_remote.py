"""Streamable HTTP, in both generations of the protocol, and SSE."""

import asyncio
import socket
from urllib.parse import urlsplit

import pytest

from paws_schemas.errors import PawsError
from tests.support.fixture_server import read_ledger, serving, until

TOKEN = "token-of-the-test"
NAMES = ["http", "legacy", "sse"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fixture")


@pytest.fixture(scope="module")
def entries(folder):
    with serving(folder, "http", "--token", TOKEN) as http, serving(folder, "sse", "--token", TOKEN) as sse:
        yield {"http": {"url": http}, "legacy": {"url": http, "mode": "legacy"}, "sse": {"url": sse}}


@pytest.fixture
def remote(bench, entries):
    headers = {"headers": {"Authorization": "Bearer ${TOKEN}"}}
    return bench({name: entry | headers for name, entry in entries.items()}, {"TOKEN": TOKEN})


@pytest.mark.parametrize("name", NAMES)
async def test_calls_work_with_headers_progress_and_large_results(remote, name):
    assert "echo" in (await remote.spec(name)).tools
    assert await remote.value(f"{name}.echo", {"value": TOKEN}) == "[paws-secret:TOKEN]"
    seen = []
    await remote.value(f"{name}.progress", on_progress=lambda done, *rest: seen.append(done))
    assert seen == [1, 2, 3]
    assert len(await remote.value(f"{name}.big", {"size": 3_000_000})) == 3_000_000
    refused = await remote.call(f"{name}.refuse", {"code": -32602, "message": "Not that."})
    assert (refused.outcome, refused.error) == ("failed", "Not that.")


@pytest.mark.parametrize("name", NAMES)
async def test_a_reply_over_the_cap_is_a_clear_error(remote, name, monkeypatch):
    monkeypatch.setattr("paws.client.http.REPLY_BYTES", 1_000_000)
    result = await remote.call(f"{name}.big", {"size": 3_000_000})
    assert result.outcome == "unknown"
    assert "larger than" in result.error
    assert await remote.value(f"{name}.echo", {"value": 1}) == 1


@pytest.mark.parametrize("name", NAMES)
async def test_a_cancel_reaches_the_server(remote, folder, name):
    call = asyncio.create_task(remote.call(f"{name}.block", {"wait_for": "never"}, key=name))
    await until(lambda: any(record["key"] == name for record in read_ledger(folder)))
    call.cancel()
    await until(lambda: any(record["key"] == name for record in read_ledger(folder, event="cancelled")))
    assert await remote.value(f"{name}.echo", {"value": 1}) == 1


@pytest.mark.parametrize("name", NAMES)
async def test_a_401_says_how_to_log_in(bench, entries, name):
    spec = await bench(entries).spec(name)
    assert "HTTP 401" in spec.problem
    assert f"paws login {name}" in spec.remedy


async def test_a_wrong_address_is_named_by_its_host_alone(bench, entries):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        port = unheard.getsockname()[1]
        wrong = {"url": entries["http"]["url"] + "/hidden", "headers": {"Authorization": f"Bearer {TOKEN}"}}
        own = bench({"down": {"url": f"http://127.0.0.1:{port}/hidden"}, "wrong": wrong})
        down, wrong = await own.spec("down"), await own.spec("wrong")
    assert f"127.0.0.1:{port} could not be reached" in down.problem
    assert "HTTP 404" in wrong.problem
    assert "hidden" not in down.problem + wrong.problem


async def test_a_server_that_goes_down_and_comes_back(bench, tmp_path):
    with serving(tmp_path) as url:
        own = bench({"http": {"url": url}, "legacy": {"url": url, "mode": "legacy"}})
        calls = [asyncio.create_task(own.call(f"{name}.effect", {"wait_for": "never"})) for name in NAMES[:2]]
        await until(lambda: len(read_ledger(tmp_path)) == 2)
    assert [(await call).outcome for call in calls] == ["unknown", "unknown"]
    assert [(await own.call(f"{name}.effect")).outcome for name in NAMES[:2]] == ["failed", "failed"]
    with serving(tmp_path, port=urlsplit(url).port):
        for name in NAMES[:2]:
            assert await own.value(f"{name}.effect", {"label": name}) == {"label": name}
    assert len(read_ledger(tmp_path)) == 4


async def test_losing_an_sse_server_ends_its_call(bench, tmp_path):
    with serving(tmp_path, "sse") as url:
        own = bench({"sse": {"url": url}})
        call = asyncio.create_task(own.call("sse.effect", {"wait_for": "never"}))
        await until(lambda: read_ledger(tmp_path))
    assert (await call).outcome == "unknown"
    with pytest.raises(PawsError, match="could not be reached"):
        await own.call("sse.effect")
