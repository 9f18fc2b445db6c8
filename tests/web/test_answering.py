"""Every decision, cancelling and redoing, in Chromium."""

from playwright.async_api import expect

from paws.service import searching
from paws.service.page_access import one_time_address
from tests.support.engine import Engine, Fails, plan
from tests.web.driving import configure, ends, press


async def test_a_link_to_a_human_only_question_lands_on_it_and_can_release_it(engine, base, tab):
    configure(engine.service.home, approvals="human")
    status = await engine.run(plan('Step 1: Pay\n  USE t.do\n  WITH value: "400 euros"\n  NEEDS APPROVAL'))
    assert status.questions[0].human_only
    await tab.goto(one_time_address(engine.service.home, base, status.run_id, "q1"))
    await expect(tab.get_by_role("article")).to_be_focused()
    await expect(tab.get_by_role("article")).to_contain_text("400 euros")
    await press(tab, "Approve")
    await ends(tab)
    assert engine.tools.values() == ["400 euros"]


async def test_what_is_typed_stays_while_the_run_goes_on_and_stays_text(engine, visit):
    _, leave = engine.tools.gate("slow")
    logic = """
        Step 1: Both
          IN PARALLEL
            Step 1.1: Ask
              ASK "Which code?"
              SAVE AS code
            Step 1.2: Work
              USE t.slow
          END
        RESULT code: code
    """
    run_id = await engine.start(plan(logic))
    tab = await visit(run_id)
    await tab.get_by_label("Your answer").fill("1.10")
    leave.set()
    await expect(tab.get_by_role("status")).to_contain_text("Waiting for you")
    await expect(tab.get_by_label("Your answer")).to_be_focused()
    await press(tab, "Answer")
    await ends(tab)
    assert (await engine.until(run_id)).results == {"code": "1.10"}


async def test_a_failure_is_retried_with_changes_then_given_its_output_and_another_skipped(engine, visit):
    engine.tools.script("bad", Fails("No ink."))
    logic = "Step 1: One\n  USE t.bad\n  WITH seed: 1\n  SAVE AS got\nStep 2: Two\n  USE t.bad\nRESULT got: got"
    run_id = (await engine.run(plan(logic))).run_id
    tab = await visit(run_id)
    await press(tab, "Try again")
    await tab.get_by_label("seed", exact=True).fill("2")
    await press(tab, "Send")

    await tab.locator('[data-question="q2"]').get_by_role("button", name="Give the output").click()
    await tab.get_by_label("The step's output").fill("[1, 2")
    await tab.get_by_label("Read it as JSON").check()
    await press(tab, "Send")
    await expect(tab.get_by_role("article").get_by_role("alert")).to_contain_text("not valid JSON")
    await tab.get_by_label("The step's output").fill("[1, 2]")
    await press(tab, "Send")
    await tab.locator('[data-question="q3"]').get_by_role("button", name="Skip the step").click()
    await ends(tab)
    assert engine.tools.made() == [{"seed": 1}, {"seed": 2}, {}]
    assert (await engine.until(run_id)).results == {"got": [1, 2]}


async def test_a_servers_form_is_filled_in_by_its_fields(engine, visit):
    fields = {"size": {"enum": ["S", "L"]}, "copies": {"type": "integer"}, "gift": {"type": "boolean"}}

    async def order(call):
        return await call.on_elicit("Which one?", {"type": "object", "properties": fields})

    engine.tools.add("order", order)
    run_id = await engine.start(plan("Step 1: Order\n  USE t.order\n  SAVE AS got\nRESULT got: got"))
    tab = await visit(run_id)
    await tab.get_by_label("size").select_option("L")
    await tab.get_by_label("copies").fill("3")
    await press(tab, "Answer")
    await ends(tab)
    assert (await engine.until(run_id)).results == {"got": {"size": "L", "copies": 3, "gift": False}}


async def test_an_edited_plan_becomes_a_revision_and_the_original_can_still_be_read(engine, visit):
    first = plan('Step 1: Ask\n  APPROVE "Go?"\nStep 2: Paint it red\n  USE t.do')
    tab = await visit((await engine.run(first)).run_id)
    await press(tab, "Ask for changes")
    editor = tab.get_by_label("Or edit the plan yourself")
    await expect(editor).to_have_value(first)
    await editor.fill(first.replace("t.do", "t.doo"))
    await press(tab, "Send")
    await expect(tab.get_by_role("article").get_by_role("alert")).to_contain_text("has no tool `doo`")
    await editor.fill(first.replace("red", "blue"))
    await press(tab, "Send")
    await expect(tab.locator(".plan")).to_contain_text("Paint it blue")
    await press(tab, "Original")
    await expect(tab.locator(".plan")).to_contain_text("Paint it red")


async def test_several_approvals_are_given_at_once_and_rejecting_asks_again(engine, visit):
    logic = """
        Step 1: Each
          REPEAT 3 TIMES, 3 AT A TIME
            Step 1.1: Ask
              APPROVE "This one?"
          END
        Step 2: Last
          APPROVE "And this?"
    """
    tab = await visit((await engine.run(plan(logic))).run_id)
    await press(tab, "Approve all 3")
    await press(tab, "Approve them")
    await tab.locator('[data-question="q4"]').get_by_role("button", name="Reject").click()
    await press(tab, "Reject and cancel the run")
    await ends(tab, "Cancelled")


async def test_a_run_is_cancelled_and_one_round_of_it_redone(engine, visit):
    logic = """
        Step 1: Each
          REPEAT 3 TIMES, NUMBERED n
            Step 1.1: Do
              USE t.do
              WITH value: n
          END
        Step 2: Ask
          APPROVE "Go?"
    """
    status = await engine.run(plan(logic))
    tab = await visit(status.run_id)
    await press(tab, "Cancel run")
    await press(tab, "Cancel the run")
    await ends(tab, "Cancelled")
    await press(tab, "1.1[2]: done")
    await press(tab, "Redo this step")
    await press(tab, "Start the new run")
    await expect(tab.get_by_text(f"Builds on {status.run_id}")).to_be_visible()
    await expect(tab.get_by_role("article")).to_be_visible()
    assert engine.tools.values() == [1, 2, 3, 2]


async def test_looking_at_a_run_that_was_put_aside_does_not_restart_it_but_resume_does(engine, visit, monkeypatch):
    monkeypatch.setattr(searching, "STALLED_AFTER_SECONDS", 0)
    other = await Engine().open()
    other.tools = engine.tools
    entered, leave = engine.tools.gate("slow", repeatable=True)
    run_id = await other.start(plan("Step 1: Work\n  USE t.slow"))
    await entered.wait()
    await other.close()
    leave.set()
    tab = await visit(run_id)
    await expect(tab.get_by_text("No process is running this run.")).to_be_visible()
    assert len(engine.tools.calls) == 1
    await press(tab, "Resume")
    await ends(tab)
