"""The questions that have a form of their own, in Chromium."""

import pytest
from playwright.async_api import expect

from paws.fronts.web.serving import serve_page
from paws.service.core import Service
from paws.service.page_access import page_address
from paws.service.run import start_run
from paws.service.starting import Request
from tests.support.engine import plan
from tests.web.driving import ends, fits_a_phone, press


async def test_each_ask_has_the_control_for_its_read_as(engine, visit):
    kinds = ("number", "date", "boolean", "list", "text")
    steps = [f'Step {n}: Ask\nASK "Which {kind}?"\nREAD AS {kind}\nSAVE AS a{n}' for n, kind in enumerate(kinds, 1)]
    run_id = (await engine.run(plan("\n".join([*steps, "RESULT all: [a1, a2, a3, a4, a5]"])))).run_id
    tab = await visit(run_id)
    typed = {
        "input[type=number]": "2.5",
        "input[type=date]": "2026-03-01",
        "select": "No",
        "textarea.lines": "a\nb",
        "textarea": "007",
    }
    for number, (selector, text) in enumerate(typed.items(), 1):
        question = tab.locator(f'[data-question="q{number}"]')
        control = question.locator(selector)
        await (control.select_option(text) if selector == "select" else control.fill(text))
        await expect(question.get_by_role("checkbox")).to_have_count(0)
        await press(question, "Answer")
    await ends(tab)
    assert (await engine.until(run_id)).results == {"all": [2.5, "2026-03-01", False, ["a", "b"], "007"]}


async def test_a_question_with_a_deadline_shows_it(engine, visit):
    status = await engine.run(plan('Step 1: Ask\n  APPROVE "Go?"\n  TIMEOUT 2 hours'))
    deadline = (await visit(status.run_id)).get_by_role("article").locator("time")
    await expect(deadline).to_have_attribute("datetime", status.questions[0].details["expires"].replace("Z", ".000Z"))


@pytest.mark.parametrize(("words", "kept"), [("Allow for this run", False), ("Always allow", True)])
async def test_one_question_allows_all_folders_for_this_run_or_always(engine, visit, tmp_path_factory, words, kept):
    folders = [tmp_path_factory.mktemp(name) for name in ("bills", "photos")]
    text = plan("Step 1: Read\n  USE t.read\n  WITH a: a, b: b", inputs="resource a: required\nresource b: required")
    inputs = {"a": str(folders[0]), "b": str(folders[1])}
    tab = await visit((await engine.run(text, inputs=inputs)).run_id)
    question = tab.get_by_role("article")
    for folder in folders:
        await expect(question.locator("dl")).to_contain_text(str(folder))
    await expect(question.get_by_role("button")).to_have_text(["Allow for this run", "Always allow", "Reject"])
    await expect(question.locator(".primary")).to_have_count(0)
    await expect(question).not_to_contain_text("`")
    assert await fits_a_phone(tab)
    await press(tab, words)
    await ends(tab)
    assert (await engine.run(text, inputs=inputs)).state == ("succeeded" if kept else "waiting")


async def test_a_person_stands_in_for_the_judge(engine, visit):
    logic = """
        Step 1: Write
          USE t.put
          WITH value: "A poem"
          SAVE AS poem
          CHECK poem satisfies "it rhymes"
          IF validation fails THEN retry once with value: "Better: {feedback}"
    """
    tab = await visit((await engine.run(plan(logic))).run_id)
    await expect(tab.get_by_role("article")).to_contain_text("it rhymes")
    await press(tab, "No, it does not")
    await tab.get_by_label("What is wrong with it?").fill("No rhyme")
    await press(tab, "Send")
    await press(tab.locator('[data-question="q2"]'), "Yes, it does")
    await ends(tab)
    assert "No rhyme" in engine.tools.values()[1]


async def test_a_task_is_answered_in_the_fields_of_its_schema(tab):
    logic = """
        SET fields TO {name: {type: "string"}, age: {type: "integer"}}
        Step 1: Name it
          USE llm.generate_json
          WITH prompt: "Name a fox", schema: {type: "object", properties: fields}
          SAVE AS fox
        RESULT name: fox.name, older: fox.age + 1
    """
    async with Service.open() as service, serve_page(service, 0) as served:
        run_id = await start_run(service, Request(aol=plan(logic, provider="llm: execute")))
        await tab.goto(f"{page_address(service.home, served.base)}&run={run_id}")
        await expect(tab.get_by_role("article")).to_contain_text("Name a fox")
        await tab.get_by_role("textbox", name="name").fill("Juniper")
        await tab.get_by_role("spinbutton", name="age").fill("3")
        await press(tab, "Answer")
        await expect(tab.locator(".results dd")).to_have_text(["Juniper", "4"])
