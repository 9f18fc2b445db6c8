import asyncio
import shutil

import pytest
from mcp import types

from paws.fronts.mcp.tools import OWN_TOOLS
from paws.planner.shipped import shipped_plans
from paws.service.saving import save_workflow
from paws_schemas.errors import UsageError
from tests.support.engine import plan
from tests.support.serving import ASKS, call

INPUTS = 'who: required\ntimes: 2\nloud: false\ntags: ["a"]\npause: 2 minutes'
GREETS = 'WORKFLOW "Greet"\n' + plan("Step 1: Count\nSET n TO times + 1\nRESULT who: who, n: n", "", INPUTS)


def put(engine, name, content):
    file = engine.service.home.workflows / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content.encode() if isinstance(content, str) else content)


async def save(engine, run_id, name, replace=False):
    return await save_workflow(engine.service, run_id, name, taken=OWN_TOOLS, replace=replace)


async def saved_tools(client):
    shipped = [file.stem for file in shipped_plans()]
    tools = (await client.list_tools()).tools[len(OWN_TOOLS) :]
    return {tool.name: tool for tool in tools if tool.name not in shipped}


async def test_a_saved_plan_is_a_tool_with_its_inputs_as_schema(engine, connect):
    put(engine, "greet.aol", GREETS)
    async with connect() as client:
        tool = (await saved_tools(client))["greet"]
        assert (await saved_tools(client))["greet"] == tool  # now from the cache
        status = await call(client, "greet", who="Åsa", times="4", loud="", request_id="once")
        wrong = await client.call_tool("greet", {"who": "x", "tmes": 1})
    kinds = {name: each.get("type") for name, each in tool.input_schema["properties"].items()}
    assert [kinds[name] for name in ("times", "loud", "tags", "pause")] == ["number", "boolean", "array", "number"]
    assert (tool.title, tool.input_schema["required"]) == ("Greet", ["who"])
    assert status["results"] == {"who": "Åsa", "n": 5}
    assert wrong.is_error and "times" in wrong.content[0].text


async def test_comments_and_kinds_describe_a_saved_plan_and_its_inputs(engine, connect):
    inputs = 'copies: required number # How many.\ntags: required list\ncolour: "#fff"'
    aol = f"# Order prints.\n# Fits: prints\nPROVIDER\nUSER INPUTS\n{inputs}\nWORKFLOW LOGIC\nFINISH"
    put(engine, "order.aol", aol)
    async with connect() as client:
        tool = (await saved_tools(client))["order"]
    properties = tool.input_schema["properties"]
    assert tool.description.startswith("Order prints. Gives")
    assert properties["copies"] == {"type": "number", "description": "How many. Required."}
    assert (properties["tags"]["type"], "items" in properties["tags"]) == ("array", True)
    assert properties["colour"]["description"] == 'Default: "#fff"'


async def test_broken_files_and_clashing_names_do_not_break_the_list(engine, connect):
    for name in ("approve.aol", "my plan.aol", "my_plan.aol", "saved_approve.aol"):
        put(engine, name, GREETS)
    put(engine, "wide.aol", GREETS.replace("\n", "\r\n").encode("utf-16"))
    for name, content in {"broken.aol": "WORK", "empty.aol": "", "noise.aol": b"\xff\0\x80", "notes.txt": "x"}.items():
        put(engine, name, content)
    put(engine, "folder.aol/inside.txt", "x")
    put(engine, "../cache/workflows.json", "[1")
    async with connect() as client:
        names = set(await saved_tools(client))
        broken = await client.call_tool("broken", {})
    assert names == {"my_plan", "my_plan_2", "saved_approve", "saved_approve_2", "wide"}
    assert broken.is_error and broken.structured_content["diagnostics"]


async def test_a_saved_run_keeps_its_sub_plans_and_resources(engine, connect, tmp_path):
    files = {
        "job/top.aol": plan(
            'Step 1: Common\nRUN "../common.aol"\n'
            'Step 2: Part\nRUN "parts/part.aol"\nSAVE AS part\nRESULT own: notes.size, part: part.size',
            inputs='resource notes: "data/notes.txt"',
        ),
        "job/data/notes.txt": "abc",
        "common.aol": plan("Step 1: Read\nUSE t.read"),
        "job/parts/part.aol": plan(
            "Step 1: Look\nSET size TO words.size\nRESULT size: size", inputs='resource words: "words.txt"'
        ),
        "job/parts/words.txt": "abcde",
    }
    for name, text in files.items():
        (tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "project" / name).write_text(text, encoding="utf-8")
    engine.configure(folders={"read": [str(tmp_path / "project")]})
    first = await engine.run(files["job/top.aol"], file=tmp_path / "project/job/top.aol")
    shutil.rmtree(tmp_path / "project")
    engine.configure()
    await save(engine, first.run_id, "sizes")
    async with connect() as client:
        assert list(await saved_tools(client)) == ["sizes"]
        status = await call(client, "sizes")
    assert status["results"] == first.results == {"own": 3, "part": 5}, status


async def test_only_a_proven_run_is_saved_and_only_under_a_free_name(engine):
    proven, waiting = (await engine.run(GREETS, inputs={"who": "x"})).run_id, (await engine.run(ASKS)).run_id
    assert await save(engine, proven, "greet") == engine.service.home.workflows / "greet.aol"
    for run_id, name, code in [
        (waiting, "asks", "run_not_proven"),
        (proven, "greet", "name_taken"),
        (proven, "approve", "bad_name"),
        (proven, "../up", "bad_name"),
    ]:
        with pytest.raises(UsageError) as refusal:
            await save(engine, run_id, name)
        assert refusal.value.code == code
    assert (await save(engine, proven, "greet", replace=True)).read_text(encoding="utf-8") == GREETS
    assert [each.name for each in engine.service.home.workflows.iterdir()] == ["greet.aol"]


async def test_hosts_of_both_revisions_hear_that_the_list_has_changed(served):
    told = asyncio.Event()

    async def heard(message):
        if isinstance(message, types.ToolListChangedNotification):
            told.set()

    async with (
        asyncio.timeout(60),
        served.client(mode="legacy", message_handler=heard) as old,
        served.client() as new,
        new.listen(tools_list_changed=True) as changes,
    ):
        assert old.server_capabilities.tools.list_changed
        await old.list_tools()
        (served.home / "workflows").mkdir(exist_ok=True)
        (served.home / "workflows" / "news.aol").write_text(GREETS, encoding="utf-8")
        await told.wait()
        await anext(aiter(changes))
        assert "news" in await saved_tools(old)
