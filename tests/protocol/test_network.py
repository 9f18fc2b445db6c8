import json
import subprocess
import sys
from contextlib import aclosing

import httpx2
import pytest

from paws.config.home import Home
from paws.service.approve import Answer, approve
from paws.service.core import COMMAND_LINE, Service
from paws.service.page_access import page_token
from paws.service.run import start_run
from paws.service.starting import Request
from paws.service.status import follow
from tests.support.engine import plan
from tests.support.fixture_server import fixture_entry, read_ledger, until
from tests.support.host import end_workers
from tests.support.serving import ASKS, PAWS, TOKEN, call, environment, paws_on_a_port

BEARER = {"Authorization": f"Bearer {TOKEN}"}
ROUTES = [("POST", "/mcp"), ("GET", "/mcp/"), ("DELETE", "/mcp"), ("GET", "/sse"), ("POST", "/messages/")]


def code(served, method, path, headers):
    return httpx2.request(method, served.base + path, headers=headers, trust_env=False).status_code


def run_paws(home, *arguments, token=TOKEN):
    env = environment(home, token)
    return subprocess.run([*PAWS, *arguments], env=env, capture_output=True, encoding="utf-8", timeout=120)


@pytest.mark.parametrize("transport", ["http", "sse"])
async def test_one_connection_answers_what_another_started(served, transport, mode):
    async with served.client(transport, mode=mode) as client:
        status = await call(client, "run_workflow", aol=ASKS)
    assert page_token(Home(served.home)) not in json.dumps(status)
    answer = {"run_id": status["run_id"], "question_id": status["questions"][0]["question_id"], "decision": "approve"}
    async with served.client("sse" if transport == "http" else "http") as client:
        assert (await call(client, "approve", **answer))["results"] == {"shipped": True}
    assert not list((served.home / "locks").glob("worker-*"))


@pytest.mark.parametrize(("method", "path"), [*ROUTES, ("GET", "/api/runs")])
def test_every_route_checks_the_token_the_host_and_the_origin(served, method, path):
    assert code(served, method, path, {}) == 401
    assert code(served, method, path, {"Authorization": "Bearer wrong"}) == 401
    assert code(served, method, path, {**BEARER, "Host": "other.example"}) == 421
    assert code(served, method, path, {**BEARER, "Origin": "https://other.example"}) == 403


def test_the_page_and_mcp_do_not_take_each_others_token(served):
    page = {"Authorization": f"Bearer {page_token(Home(served.home))}"}
    assert code(served, "GET", "/api/runs", page) == 200
    assert code(served, "GET", "/api/runs", BEARER) == 401
    assert code(served, "POST", "/mcp", page) == 401


def test_a_port_in_use_is_named(served, tmp_path):
    port = served.base.rpartition(":")[2]
    refused = run_paws(tmp_path, "serve", "--transport", "sse", "--port", port)
    assert refused.returncode == 2
    assert refused.stderr.startswith(f"paws: Port {port} on 127.0.0.1 is in use.")


def test_a_token_is_made_and_kept_and_guards_a_wider_address_too(tmp_path):
    with paws_on_a_port(tmp_path, "--host", "0.0.0.0", token=None) as served:
        token = run_paws(tmp_path, "token", token=None).stdout.strip()
        made = {"Authorization": f"Bearer {token}"}
        assert code(served, "POST", "/sse", made) == 405
        assert code(served, "POST", "/sse", {"Authorization": "Bearer"}) == 401
        assert code(served, "POST", "/sse", {**made, "Host": "other.example"}) == 421
        served.process.terminate()
        told = served.process.stderr.read()
    assert "`paws token`" in told and token not in told and "#token" not in told


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to handle")
async def test_after_sigterm_the_next_server_finishes_the_run(tmp_path):
    home, folder = tmp_path / "home", tmp_path / "fx"
    home.mkdir()
    (home / "config.json").write_text(json.dumps({"mcpServers": {"fx": fixture_entry(folder)}}), encoding="utf-8")
    aol = plan('Step 1: Act\nUSE fx.effect\nStep 2: Wait\nUSE fx.block\nWITH wait_for: "go"', provider="fx: execute")
    with paws_on_a_port(home) as served:
        async with served.client() as client:
            run_id = (await call(client, "run_workflow", aol=aol, wait_seconds=0))["run_id"]
        await until(lambda: read_ledger(folder, "block"))
        with httpx2.stream("GET", f"{served.base}/sse", headers=BEARER, trust_env=False):
            served.process.terminate()
            assert served.process.wait(60) == 0
        assert "Traceback" not in served.process.stderr.read()
    (folder / "go").touch()
    with paws_on_a_port(home) as served:
        await until(lambda: len(read_ledger(folder, "block")) == 2)
        async with served.client() as client:
            assert (await call(client, "get_status", run_id=run_id, wait_seconds=50))["state"] == "succeeded"
    assert len(read_ledger(folder, "effect")) == 1


@pytest.mark.parametrize("transport", ["stdio", "http", "sse"])
async def test_one_paws_runs_as_anothers_extension(served, tmp_path, transport):
    outer, inner = tmp_path / "outer", tmp_path / "inner" if transport == "stdio" else served.home
    entry = {"url": f"{served.base}/{'sse' if transport == 'sse' else 'mcp'}", "type": transport, "headers": BEARER}
    if transport == "stdio":
        entry = {"command": PAWS[0], "args": [*PAWS[1:], "serve"], "env": {"PAWS_HOME": str(inner)}}
    for folder in (outer, inner / "workflows"):
        folder.mkdir(parents=True, exist_ok=True)
    (outer / "config.json").write_text(json.dumps({"mcpServers": {"inner": entry}}), encoding="utf-8")
    saved = plan('Step 1: Ask\nASK "Add what?"\nSAVE AS more\nRESULT all: "{first}+{more}"', "", "first: required")
    (inner / "workflows" / "join.aol").write_text(saved, encoding="utf-8")
    logic = """
        Step 1: Have the other do it
        USE inner.join
        WITH first: "a", wait_seconds: 50
        SAVE AS job
        RESULT all: job.results.all"""
    try:
        async with Service.open(outer) as service:
            assert (await answered(service, plan(logic, "inner: execute"), "b")).results == {"all": "a+b"}
    finally:
        end_workers(tmp_path / "inner")


async def answered(service, aol, value):
    run_id = await start_run(service, Request(aol=aol))
    async with aclosing(follow(service, run_id)) as changes:
        async for status in changes:
            for question in status.questions:
                assert "Add what?" in question.message
                await approve(service, run_id, [question.question_id], Answer("answer", value), COMMAND_LINE)
    return status


async def test_a_call_sent_again_with_its_key_gets_the_same_run(connect):
    async with connect() as client:
        calls = [await client.call_tool("run_workflow", {"aol": ASKS}, meta={"paws/idempotencyKey": k}) for k in "aab"]
    first, again, other = (each.structured_content["run_id"] for each in calls)
    assert first == again != other
