import base64
import io
import json
from pathlib import Path

import pytest
from mcp import MCPError
from PIL import Image

from paws.planner.shipped import shipped_plans
from tests.support.engine import plan
from tests.support.fixture_server import png
from tests.support.serving import ASKS, Person, call


async def read(client, uri):
    (content,) = (await client.read_resource(uri)).contents
    return content.text if hasattr(content, "text") else base64.b64decode(content.blob)


async def test_the_language_the_run_view_and_the_prompt_are_offered(connect, mode):
    async with connect(mode=mode) as client:
        listed = {each.uri: await read(client, each.uri) for each in (await client.list_resources()).resources}
        views = {tool.name: tool.meta["ui"]["resourceUri"] for tool in (await client.list_tools()).tools if tool.meta}
        (prompt,) = (await client.list_prompts()).prompts
        (message,) = (await client.get_prompt(prompt.name, {"request": "Sort {my} photos"})).messages
        with pytest.raises(MCPError, match="needs `request`"):
            await client.get_prompt(prompt.name, {})
    assert "WORKFLOW LOGIC" in listed["paws://language"]
    assert set(views) == {"run_workflow", "get_status", "approve", *(file.stem for file in shipped_plans())}
    assert "<html" in listed[views["approve"]]
    assert "Sort {my} photos" in message.content.text and "plan_workflow" in message.content.text


async def test_a_runs_plan_and_whole_log_can_be_read(engine, connect):
    engine.tools.script("big", "y" * 100_000)
    many = "Step 1: Many\nREPEAT 60 TIMES\nStep 1.1: One\nUSE t.read\nEND"
    aol = plan(f"{many}\nStep 2: Much\nUSE t.big\nSAVE AS all\nRESULT all: all")
    status = await engine.run(aol)
    at, events = f"paws://runs/{status.run_id}", []
    async with connect() as client:
        assert await read(client, f"{at}/plan") == aol
        page = {"next": f"{at}/events"}
        while page["next"]:
            page = json.loads(await read(client, page["next"]))
            events += page["events"]
        last = json.loads(await read(client, f"{at}/events/{status.last_event}"))
    assert [each["seq"] for each in events] == list(range(1, status.last_event + 1)) and len(events) > 100
    assert last["payload"]["results"] == {"all": "y" * 100_000}


async def test_a_runs_files_can_be_read_and_no_others(engine, connect):
    status = await engine.run(ASKS)
    workspace, at, config = Path(status.workspace), f"paws://runs/{status.run_id}", engine.service.home.config
    engine.configure()
    (workspace / "sub").mkdir()
    files = {"sub/ö 100%#?.txt": "größe", "a.png": png()}
    for name, content in files.items():
        (workspace / name).write_bytes(content.encode() if isinstance(content, str) else content)
    (workspace / "link").symlink_to(config)
    async with connect() as client:
        listed = json.loads(await read(client, f"{at}/files"))["files"]
        assert {each["name"]: await read(client, each["uri"]) for each in listed} == {**files, "plan.aol": ASKS}
        outside = ["../../config.json", "..%2F..%2Fconfig.json", "link", str(config), "sub", "%00"]
        for uri in [*(f"{at}/files/{each}" for each in outside), f"{at}/events/0", "paws://runs/none/plan", "paws://x"]:
            with pytest.raises(MCPError) as refusal:
                await read(client, uri)
            assert refusal.value.code == -32602


async def test_pictures_come_with_a_few_thumbnails_but_not_from_outside(engine, connect, tmp_path):
    (tmp_path / "private.png").write_bytes(png())

    def draw(call):
        (call.workspace / "broken.png").write_bytes(b"\x89PNG")
        for number in range(6):
            (call.workspace / f"{number}.png").write_bytes(png(600, number))
        made = [tmp_path / "private.png", call.workspace / "broken.png", *sorted(call.workspace.glob("?.png"))]
        return [{"path": str(each)} for each in made]

    engine.tools.add("draw", draw)
    aol = plan('Step 1: Draw\nUSE t.draw\nSAVE AS all\nStep 2: Show\nAPPROVE "Good?"\nSHOW all\nRESULT all: all')
    person = Person("cancel")
    async with connect(elicitation_callback=person) as client:
        asked = await client.call_tool("run_workflow", {"aol": aol})
        run_id, (question,) = (asked.structured_content[key] for key in ("run_id", "questions"))
        await call(client, "approve", run_id=run_id, question_id=question["question_id"], decision="approve")
        ended = await client.call_tool("get_status", {"run_id": run_id})
    assert not person.forms  # a form could not show them
    assert [Path(each.meta["paws/path"]).name for each in ended.content[1:]] == ["0.png", "1.png", "2.png", "3.png"]
    assert Image.open(io.BytesIO(base64.b64decode(ended.content[1].data))).width < 600
    assert ended.structured_content["state"] == "succeeded"
    labels, pictures = asked.content[1::2], asked.content[2::2]
    assert [each.text for each in labels[:3]] == [f"Question q1: {number}.png" for number in range(3)]
    assert [each.meta for each in pictures] == [each.meta for each in ended.content[1 : len(pictures) + 1]]
