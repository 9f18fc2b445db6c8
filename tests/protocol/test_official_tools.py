"""The protocol's own client, conformance suite and Inspector, which need Node."""

import asyncio
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from paws.fronts.mcp.network import serving
from paws.fronts.web.listening import listen
from tests.support.engine import plan
from tests.support.host import end_workers
from tests.support.parts import require
from tests.support.serving import ASKS, PAWS, TOKEN, environment

SCENARIOS = [
    "server-initialize",
    "server-session-lifecycle",
    "ping",
    "tools-list",
    "resources-list",
    "prompts-list",
    "server-sse-multiple-streams",
    "dns-rebinding-protection",
    "caching",
    "http-header-validation",
    "sep-2164-resource-not-found",
]


@pytest.fixture
def modules():
    require(shutil.which("node"), "Node 22")
    return Path(require(os.environ.get("PAWS_TEST_NODE_MODULES"), "the packages of tests/node/package.json"))


def node(folder, *arguments, env=None):
    command = ["node", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, encoding="utf-8", timeout=180)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done


@pytest.mark.parametrize("transport", ["stdio", "http", "sse"])
def test_the_typescript_client_runs_a_workflow_with_an_approval(modules, served, tmp_path, transport, mode):
    given = {"modules": str(modules), "transport": transport, "revision": mode, "aol": ASKS, "token": TOKEN}
    given |= {"command": PAWS[0], "args": [*PAWS[1:], "serve"]}
    given["url"] = served.base + ("/sse" if transport == "sse" else "/mcp")
    script = Path(__file__).parents[1] / "node" / "approve.mjs"
    try:
        seen = json.loads(node(tmp_path, script, json.dumps(given), env=environment(tmp_path)).stdout)
    finally:
        end_workers(tmp_path)
    assert seen["byTool"]["results"] == seen["byForm"]["results"] == {"shipped": True}
    assert seen["version"].startswith("2025" if mode == "legacy" else "2026")


async def test_the_conformance_scenarios_that_need_no_fixtures_pass(modules, engine, tmp_path, monkeypatch):
    # The suite has no way to send a header, so this one server takes every request as having the token.
    monkeypatch.setattr("paws.fronts.mcp.network._shows", lambda scope, token: True)
    with listen("127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        arguments = [modules / ".bin" / "conformance", "server", "--url", url, "--timeout", "120000", "--scenario"]
        async with serving(engine.service, listener, "127.0.0.1", TOKEN):
            runs = await asyncio.gather(*(asyncio.to_thread(node, tmp_path, *arguments, each) for each in SCENARIOS))
    for done in runs:
        assert ", 0 failed" in done.stdout and "Passed: 0/" not in done.stdout, done.stdout


def test_the_inspectors_strict_check_passes_with_a_saved_workflow_too(modules, served, tmp_path):
    inputs = 'a: required\nresource b: required\nresource c: ["x"]\nd: []\ne: {f: 1}\ng: [[1]]\nh: a'
    (served.home / "workflows").mkdir(exist_ok=True)
    (served.home / "workflows" / "kinds.aol").write_text(plan("Step 1: End\nFINISH", "", inputs), encoding="utf-8")
    arguments = ["--cli", f"{served.base}/mcp", "--header", f"Authorization: Bearer {TOKEN}", "--method", "tools/list"]
    env = {**os.environ, "HOME": str(tmp_path)}
    done = node(tmp_path, modules / ".bin" / "mcp-inspector", *arguments, "--strict", env=env)
    assert "kinds" in [tool["name"] for tool in json.loads(done.stdout)["tools"]]
    assert not done.stderr.strip()
