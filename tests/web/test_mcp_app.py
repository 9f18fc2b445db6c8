"""The MCP App in Chromium, between a stand-in host and the real MCP server."""

import json
from pathlib import Path

import pytest
from mcp import Client
from playwright.async_api import expect

from paws.config.home import Home
from paws.fronts.mcp.context import ServerContext
from paws.fronts.mcp.server import build_server
from paws.fronts.web.assets import self_contained
from tests.support.engine import plan
from tests.support.fixture_server import png
from tests.web.driving import ends, press

ASKING = plan('Step 1: Ask\n  APPROVE "Is <b>this</b> good?"\nRESULT word: "done"', provider="")


@pytest.fixture
async def embed(engine, tab):
    async with ServerContext(engine.service) as context, Client(build_server(context)) as client:

        async def call_tool(params):
            result = await client.call_tool(params["name"], params["arguments"])
            return result.model_dump(mode="json", by_alias=True, exclude_none=True)

        async def show(aol):
            await tab.expose_function("callTool", call_tool)
            await tab.set_content(Path(__file__).with_name("app_host.html").read_text(encoding="utf-8"))
            result = await call_tool({"name": "run_workflow", "arguments": {"aol": aol}})
            await tab.evaluate("given => show(...given)", [self_contained("embedded.html"), result])
            return tab.frame_locator("iframe")

        yield show
        await tab.goto("about:blank")


async def test_the_app_shows_a_run_and_answers_through_its_host(embed, tab):
    app = await embed(ASKING)
    await expect(app.get_by_role("article")).to_contain_text("Is <b>this</b> good?")
    await expect(app.locator("html")).to_have_css("color-scheme", "dark")
    await expect(tab.locator("iframe")).not_to_have_attribute("height", "100")
    await app.get_by_role("button", name="Approve").click()
    await expect(app.get_by_role("status")).to_have_text("Succeeded")
    await app.locator('[data-step="1"] > button').click()
    await expect(app.locator(".story")).to_contain_text("Answered by the agent: approve")


async def test_the_app_sends_a_human_only_question_elsewhere(embed):
    Home.locate().config.write_text(json.dumps({"approvals": "human"}), encoding="utf-8")
    question = (await embed(ASKING)).get_by_role("article")
    await expect(question).to_contain_text("paws approve run-")
    await expect(question.get_by_role("button")).to_have_text(["Reject"])


async def test_the_app_shows_why_a_plan_was_refused(embed):
    app = await embed(plan("Step 1: Go\n  USE nothing.there", provider=""))
    await expect(app.locator("main")).to_contain_text("Line 7")


async def test_the_app_pages_through_a_long_log_and_shows_the_picture_that_a_later_question_is_about(engine, embed):
    def draw(call):
        (call.workspace / "a.png").write_bytes(png())
        return {"path": str(call.workspace / "a.png"), "size": len(png())}

    engine.tools.add("draw", draw)
    logic = """
        Step 1: First
          APPROVE "Start?"
        Step 2: Many
          REPEAT 60 TIMES
            Step 2.1: Read
              USE t.read
              WITH value: "%s"
          END
        Step 3: Draw
          USE t.draw
          SAVE AS picture
        Step 4: Look
          APPROVE "Good?"
          SHOW picture
    """
    app = await embed(plan(logic % ("long " * 400)))
    await app.get_by_role("button", name="Approve").click()
    await expect(app.locator('[data-step="2.1"] .note')).to_have_text("60 done")
    await expect(app.get_by_role("article").get_by_role("img", name="a.png")).to_have_js_property("naturalWidth", 8)


async def test_the_app_lists_what_a_redo_would_call_before_it_calls(engine, embed):
    app = await embed(plan('Step 1: Pay\n  USE t.do\n  WITH value: "400 euros"'))
    await app.get_by_role("button", name="Pay").click()
    await press(app, "Redo this step")
    await expect(app.locator(".calls")).to_contain_text("400 euros")
    assert len(engine.tools.calls) == 1
    await press(app, "Start the new run")
    await expect(app.get_by_text("Builds on")).to_be_visible()
    await ends(app)
    assert len(engine.tools.calls) == 2
