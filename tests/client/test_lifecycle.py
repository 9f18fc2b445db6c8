"""Starting, losing, restarting and ending stdio servers."""

import asyncio
import os
import subprocess
import sys

import psutil
import pytest

from paws.client import connection
from paws_schemas.calls import ToolCall
from paws_schemas.errors import PawsError
from tests.support.fixture_server import children, fixture_entry, read_ledger, until


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "fixture"


def script(code, **settings):
    return {"command": sys.executable, "args": ["-S", "-c", code], **settings}


async def test_tools_come_from_the_disk_until_a_file_in_args_changes(bench, folder):
    entry = fixture_entry(folder, readOnlyTools=["e*"], repeatableTools=["fl?ky"], env={"KEY": "${KEY}"})
    copy = folder / "server.py"
    with open(entry["args"][0], encoding="utf-8") as source:
        copy.write_text(source.read().replace("Add two", "Add hush-hush-key"), encoding="utf-8")
    entry["args"][0] = str(copy)
    first, second, third = (bench({"fx": entry}, {"KEY": "hush-hush-key"}) for _ in range(3))

    catalog = await first.client.discover_tools(["fx"])
    spec = catalog.extensions["fx"]
    assert catalog.extensions["files"].tools is None
    assert [(spec.tools[name].read_only, spec.tools[name].repeatable) for name in ("effect", "add", "flaky")] == [
        (True, True),
        (False, False),
        (False, True),
    ]
    await first.value("fx.echo")
    assert len(first.spawned) == 1
    assert not any(b"hush-hush" in file.read_bytes() for file in first.home.cache.rglob("*.json"))

    assert await second.spec() == spec
    assert spec.sandbox
    assert second.spawned == []

    os.utime(copy, (1, 1))
    assert await third.spec() == spec
    assert len(third.spawned) == 1

    copy.write_text("raise SystemExit('Broken now.')", encoding="utf-8")
    assert "Broken now." in (await second.spec(refresh=True)).problem


def test_making_a_client_and_an_outline_does_not_import_mcp():
    code = """
import asyncio, sys
from paws.client.mcp_client import Config, Home, McpClient, Provider
home = Home.locate()
asyncio.run(McpClient(Config(), home, Provider(home)).discover_tools([]))
sys.exit("mcp" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


async def test_each_broken_server_has_its_own_problem(bench, tmp_path):
    servers = {
        "missing": {"command": "no-such-program"},
        "spaced": {"command": "npx -y thing"},
        "exits": script("import os, sys; sys.exit('Bad key ' + os.environ['KEY'])", env={"KEY": "${KEY}"}),
        "locked": script("", env={"KEY": "${ABSENT}"}),
        "off": script("", disabled=True),
        "lost": script("", cwd=str(tmp_path / "gone")),
        "gemeni": {},
    }
    own = bench(servers, {"KEY": "hush-hush-key"})
    found = (await own.client.discover_tools(servers)).extensions
    assert "no-such-program, was not found" in found["missing"].problem
    assert "`args`" in found["spaced"].remedy
    assert "exited with code 1" in found["exits"].problem
    assert "Bad key [paws-secret:KEY]" in found["exits"].problem
    assert (found["locked"].credentials, found["locked"].missing_credentials) == (["ABSENT", "KEY"], ["ABSENT"])
    assert "disabled" in found["off"].problem
    assert "no folder" in found["lost"].problem
    assert "`gemini`" in found["gemeni"].remedy
    assert all(found[name].tools is None and found[name].remedy for name in servers)
    with pytest.raises(PawsError, match="exited with code 1"):
        await own.call("exits.anything")


async def test_a_server_that_hangs_is_ended_and_not_waited_for_twice(bench, monkeypatch):
    monkeypatch.setattr(connection, "START_SECONDS", 2)
    monkeypatch.setattr("paws.client.child.EXIT_SECONDS", 0.2)
    own = bench({"fx": script("import time; time.sleep(600)")})
    assert "did not answer within 2 s" in (await own.spec()).problem
    assert "did not answer" in (await own.spec()).problem
    [pid] = own.spawned
    await until(lambda: not psutil.pid_exists(pid))


OLD_SERVER = """
import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    if asked["method"] == "server/discover":
        sys.exit(1)
    if "id" in asked:
        result = {"protocolVersion": "2024-11-05", "capabilities": {"tools": {}},
                  "serverInfo": {"name": "old", "version": "1"},
                  "tools": [{"name": "t", "inputSchema": {"type": "object"}}], "content": [], "nextCursor": CURSOR}
        print(json.dumps({"result": result, "jsonrpc": "2.0", "id": str(asked["id"])}), flush=True)
"""


async def test_a_server_that_exits_on_the_probe_is_greeted_the_old_way(bench):
    own = bench({"fx": script(OLD_SERVER.replace("CURSOR", "None"))})
    assert list((await own.spec()).tools) == ["t"]
    assert await own.value("fx.t") is None


async def test_a_tool_list_that_goes_in_circles_is_a_problem(bench):
    own = bench({"fx": script(OLD_SERVER.replace("CURSOR", "'again'"), mode="legacy")})
    assert "never ends" in (await own.spec()).problem


async def test_a_missing_command_is_noticed_despite_a_cached_list(bench, tmp_path):
    program = tmp_path / "python"
    program.symlink_to(os.path.realpath(sys.executable))
    entry = script(OLD_SERVER.replace("CURSOR", "None"), command=str(program), mode="legacy", sandbox="off")
    own = bench({"fx": entry})
    assert (await own.spec()).tools
    program.unlink()
    assert "was not found" in (await own.spec()).problem


async def test_a_crash_ends_its_calls_at_once_and_only_that_server_restarts(bench, folder):
    own = bench({"fx": fixture_entry(folder, sandbox="off"), "other": script(OLD_SERVER.replace("CURSOR", "None"))})
    await own.value("other.t")
    bystander = asyncio.create_task(own.call("fx.block", {"wait_for": "never"}))
    await until(lambda: read_ledger(folder, "block"))
    reserved = await own.client.reserve("fx", own.workspace())
    before = len(own.spawned)

    for result in (await own.call("fx.crash", {"leave_child": True}), await bystander):
        assert (result.outcome, result.code) == ("unknown", "connection_lost")
        assert "exited with code 3" in result.error
        assert "The fixture is crashing." in result.error

    result = await own.client.send_payload(reserved, ToolCall("fx", "echo", {"value": 1}, own.workspace(), "key"))
    assert result.value == 1
    assert children(folder) == []
    await own.value("other.t")
    assert len(own.spawned) == before + 1
    assert len(read_ledger(folder, "crash")) == 1


@pytest.mark.parametrize("sandbox", ["auto", "off"])
async def test_a_cancelled_tools_children_end_once_the_other_calls_have(bench, folder, sandbox):
    own = bench({"fx": fixture_entry(folder, sandbox=sandbox)})
    other = asyncio.create_task(own.value("fx.effect", {"wait_for": "go"}, run="two"))
    call = asyncio.create_task(own.call("fx.spawn", {"detached": True}))
    await until(lambda: read_ledger(folder, "effect") and children(folder))
    call.cancel()
    await until(lambda: read_ledger(folder, "spawn", "cancelled"))
    (folder / "go").touch()
    assert await other == {"label": ""}
    await own.client.release_run(own.workspace())
    await until(lambda: not children(folder))
    assert not psutil.pid_exists(own.spawned[0])


async def test_a_server_that_ignores_a_timeout_is_ended(bench, folder, monkeypatch):
    monkeypatch.setattr(connection, "ANSWER_SECONDS", 0.2)
    monkeypatch.setattr("paws.client.child.EXIT_SECONDS", 0.2)
    own = bench({"fx": fixture_entry(folder, timeoutSeconds=1)})
    assert await own.value("fx.progress", {"steps": 30, "seconds": 0.05}) == 30
    result = await own.call("fx.freeze")
    assert (result.outcome, result.code) == ("unknown", "timeout")
    assert "mcpServers.fx.timeoutSeconds" in result.error
    await until(lambda: not psutil.pid_exists(own.spawned[0]))


async def test_an_endless_flood_on_stdout_is_a_clear_error(bench, folder):
    result = await bench({"fx": fixture_entry(folder)}).call("fx.flood", {"megabytes": 1000, "stream": "stdout"})
    assert result.outcome == "unknown"
    assert "floods its standard output" in result.error


async def test_max_concurrent_holds_a_call_back_and_a_cancelled_wait_loses_no_place(bench):
    own = bench({"fx": script(OLD_SERVER.replace("CURSOR", "None"), mode="legacy", maxConcurrent=1)})
    held = await own.client.reserve("fx", own.workspace())
    gives_up, waits = (asyncio.create_task(own.client.reserve("fx", own.workspace())) for _ in range(2))
    await own.spec(refresh=True)
    assert not (gives_up.done() or waits.done())
    gives_up.cancel()
    held.release()
    held.release()
    line = await waits
    assert line.extension.places.locked()
    line.release()
    assert await own.value("fx.t") is None


async def test_an_unshared_server_has_a_process_for_each_run(bench):
    own = bench({"fx": script(OLD_SERVER.replace("CURSOR", "None"), mode="legacy", shared=False)})
    for run in ("one", "two", "one"):
        await own.value("fx.t", run=run)
    await own.client.release_run(own.workspace("one"))
    assert [psutil.pid_exists(pid) for pid in own.spawned] == [False, True]
    await own.client.close()
    assert not psutil.pid_exists(own.spawned[1])
    with pytest.raises(PawsError, match="shutting down"):
        await own.call("fx.t")


async def test_hanging_up_ends_only_what_discovery_alone_started(bench):
    entry = script(OLD_SERVER.replace("CURSOR", "None"), mode="legacy")
    own = bench({"listed": entry, "called": entry})
    await own.spec("listed")
    await own.value("called.t")
    await own.client.close_unused()
    assert (await own.spec("listed")).tools
    assert [psutil.pid_exists(pid) for pid in own.spawned] == [False, True]
    assert await own.value("listed.t") is None


async def test_closing_during_a_start_leaves_no_process(bench, monkeypatch):
    monkeypatch.setattr("paws.client.child.EXIT_SECONDS", 0.2)
    own = bench({"fx": script("import time; time.sleep(600)")})
    starting = asyncio.create_task(own.spec())
    await until(lambda: own.spawned)
    await own.client.close()
    assert "was stopped" in (await starting).problem
    assert not psutil.pid_exists(own.spawned[0])


async def test_only_named_variables_and_proxies_reach_a_server(bench, folder, monkeypatch):
    monkeypatch.setenv("UNRELATED_TOKEN", "not-for-it")
    monkeypatch.setenv("NO_PROXY", "intranet")
    own = bench({"on": fixture_entry(folder, env={"A": "b"}), "off": fixture_entry(folder, network=False)})
    on, off = await asyncio.gather(own.value("on.environment"), own.value("off.environment"))
    assert (on["A"], on["NO_PROXY"]) == ("b", "intranet")
    assert "UNRELATED_TOKEN" not in on
    assert not {"A", "NO_PROXY"} & off.keys()
