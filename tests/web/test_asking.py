"""The questions that have a form of their own, in Chromium."""

from playwright.async_api import expect

from tests.support.engine import plan
from tests.web.driving import ends, press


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
