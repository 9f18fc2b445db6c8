"""What a person is shown just before a decision, in Chromium."""

import pytest
from playwright.async_api import expect

from tests.support.engine import Fails, plan
from tests.support.model_stand_in import ModelStandIn
from tests.web.driving import configure, ends, fits_a_phone, press, step

DEPLOY = """
    Step 1: Upload
      USE t.do
      WITH value: "release-2"
      UNDO USING t.put WITH delete: "release-2"
    Step 2: Make it live
      USE t.do
      WITH value: "live"
      UNDO USING t.put WITH live: "release-1"
    Step 3: Tell them
      USE t.do
      WITH value: "mail"
    Step 4: Ask
      APPROVE "Keep it?"
"""


async def test_the_inputs_shown_are_those_of_the_run(engine, visit):
    text = plan('Step 1: Ask\n  APPROVE "Bill them?"', inputs='customer: "acme"\ncopies: 2\norder: 1')
    tab = await visit((await engine.run(text, inputs={"customer": "customer-47", "order": 2**53 + 1})).run_id)
    inputs = tab.get_by_role("region", name="Inputs")
    await expect(inputs.locator("dt")).to_have_text(["customer", "copies (default)", "order"])
    await expect(inputs.locator("dd")).to_have_text(["customer-47", "2", "9007199254740993"])
    await expect(tab.get_by_text("acme")).to_have_count(0)


@pytest.mark.parametrize(("button", "yes"), [("Cancel run", "Cancel the run"), ("Reject", "Reject and cancel the run")])
async def test_cancelling_lists_the_undo_calls_and_undone_steps_lose_their_tick(engine, visit, button, yes):
    tab = await visit((await engine.run(plan(DEPLOY))).run_id)
    await press(tab, button)
    await expect(tab.locator(".calls > li")).to_have_text(["t.put step 2liverelease-1", "t.put step 1deleterelease-2"])
    assert await fits_a_phone(tab)
    assert not engine.tools.made("put")
    await press(tab, yes)
    await ends(tab, "Cancelled")
    for key, state in {"1": "undone", "2": "undone", "3": "done"}.items():
        await expect(step(tab, key)).to_have_attribute("data-state", state)
    assert engine.tools.made("put") == [{"live": "release-1"}, {"delete": "release-2"}]


async def test_a_step_whose_undo_failed_keeps_its_tick(engine, visit):
    engine.tools.script("put", Fails("Locked."))
    status = await engine.run(plan(DEPLOY))
    await engine.cancel(status.run_id)
    tab = await visit(status.run_id)
    await expect(step(tab, "undo:1")).to_have_attribute("data-state", "failed")
    await expect(step(tab, "1")).to_have_attribute("data-state", "done")


async def test_a_call_in_doubt_is_not_made_again_at_one_tap(engine, visit):
    engine.tools.script("pay", Fails("The line went dead.", "unknown"), "paid")
    tab = await visit((await engine.run(plan("Step 1: Pay\n  USE t.pay\n  WITH euros: 400"))).run_id)
    question = tab.get_by_role("article")
    await expect(question).to_contain_text("The line went dead.")
    await expect(question).not_to_contain_text("`")
    await press(tab, "It did not happen: call again")
    await expect(question).to_contain_text("it takes effect twice")
    await expect(question.locator(".primary")).to_have_count(0)
    assert len(engine.tools.calls) == 1
    await press(tab, "Call it again")
    await ends(tab)
    assert len(engine.tools.calls) == 2


async def test_a_wrong_argument_is_shown_and_can_be_left_out_again(engine, visit):
    engine.tools.script("send", Fails("Use `retry` later."), Fails("No such argument."), "sent")
    logic = 'Step 1: Send\n  USE t.send\n  WITH to: "ada@example", tags: ["a", "b"], id: 9007199254740993'
    tab = await visit((await engine.run(plan(logic))).run_id)
    await expect(tab.locator(".message")).to_contain_text("Use `retry` later.")
    await press(tab, "Try again")
    await expect(tab.get_by_label("to", exact=True)).to_have_value("ada@example")
    await expect(tab.get_by_label("What should be different?")).to_have_count(0)
    await press(tab, "Add an argument")
    await tab.get_by_label("Name of the new argument").fill("too")
    await press(tab, "Send")
    await expect(tab.get_by_role("article").get_by_role("alert")).to_contain_text("both a name and a value")
    await tab.get_by_label("Its value").fill("ada@example.org")
    await tab.reload()
    assert await fits_a_phone(tab)
    await press(tab, "Send")

    await press(tab.locator('[data-question="q2"]'), "Try again")
    await tab.get_by_label("Leave out too").check()
    await tab.get_by_label("to", exact=True).fill("ada@example.org")
    await press(tab, "Send")
    await ends(tab)
    same = {"tags": ["a", "b"], "id": 2**53 + 1}
    assert engine.tools.made()[1:] == [
        {**same, "to": "ada@example", "too": "ada@example.org"},
        {**same, "to": "ada@example.org"},
    ]


async def test_a_wish_is_asked_for_only_where_the_plan_passes_it_on(engine, visit):
    engine.tools.script("draw", Fails(), Fails(), "drawn")
    logic = """
        Step 1: Draw
          USE t.draw
          WITH prompt: "A fox", seed: 1
          IF it fails THEN retry once with seed+1, prompt: "A fox. {feedback}"
    """
    tab = await visit((await engine.run(plan(logic))).run_id)
    await press(tab, "Try again")
    await expect(tab.get_by_label("seed", exact=True)).to_have_accessible_description(
        "The plan changes this on each try, unless you do."
    )
    await tab.get_by_label("What should be different?").fill("Redder")
    await press(tab, "Send")
    await ends(tab)
    assert engine.tools.made()[-1] == {"prompt": "A fox. Redder", "seed": 3}


async def test_an_answered_approval_still_shows_what_was_approved(engine, visit):
    logic = 'SET bills TO [{who: "Ada", owes: 12}]\nStep 1: Ask\n  APPROVE "Send these?"\n  SHOW bills'
    tab = await visit((await engine.answer(await engine.run(plan(logic)))).run_id)
    await step(tab, "1").get_by_role("button").click()
    await expect(tab.locator(".story").get_by_role("cell")).to_have_text(["Ada", "12"])
    await expect(tab.locator(".story")).to_contain_text("Answered at the command line: approved")


async def test_asking_for_changes_with_no_planner_says_who_will_have_to_make_them(engine, visit):
    tab = await visit((await engine.run(plan('Step 1: Ask\n  APPROVE "Go?"'))).run_id)
    await press(tab, "Ask for changes")
    await expect(tab.get_by_role("article")).to_contain_text("No planner model is set up")
    await press(tab, "Send")
    await expect(tab.get_by_role("article").get_by_role("alert")).to_have_text(
        "Say what should change, or edit the plan."
    )
    await tab.get_by_label("What should change?").fill("Make it blue")
    await press(tab, "Send")
    waiting = tab.locator('[data-question="q2"]')
    await expect(waiting).to_contain_text("Ask your agent")
    await expect(waiting).not_to_contain_text("`")
    await expect(waiting.get_by_role("textbox")).to_have_count(0)


async def test_asking_for_changes_with_a_planner_needs_only_words(engine, visit):
    first = plan('Step 1: Ask\n  APPROVE "Go?"\nStep 2: Paint it Red\n  USE t.do')
    with ModelStandIn([f"Blue it is.\n```aol\n{first.replace('Red', 'Blue')}```"]) as model:
        configure(engine.service.home, models={"planner": model.settings})
        tab = await visit((await engine.run(first)).run_id)
        await press(tab, "Ask for changes")
        await tab.get_by_label("What should change?").fill("Make it blue")
        await expect(tab.get_by_role("article").get_by_role("textbox")).to_have_count(1)
        await press(tab, "Send")
        await expect(tab.locator(".plan")).to_contain_text("Paint it Blue")
    await expect(tab.locator(".planner")).to_contain_text("Blue it is.")
    assert "Make it blue" in model.requests[0].text


async def test_a_typed_answer_survives_a_reload_and_an_empty_one_is_refused_in_plain_words(engine, visit):
    run_id = (await engine.run(plan('Step 1: Ask\n  ASK "Why?"\n  SAVE AS why\nRESULT why: why'))).run_id
    tab = await visit(run_id)
    await press(tab, "Answer")
    await expect(tab.get_by_role("article").get_by_role("alert")).to_have_text(
        "Your answer: this cannot be left empty."
    )
    await tab.get_by_label("Your answer").fill("Two lines,\nat least")
    await tab.reload()
    await press(tab, "Answer")
    await ends(tab)
    assert (await engine.until(run_id)).results == {"why": "Two lines,\nat least"}
    assert await tab.evaluate("sessionStorage.length") == 0
