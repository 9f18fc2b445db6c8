"""Dry runs, redoing, and the links between runs, in Chromium."""

from playwright.async_api import expect

from tests.support.engine import Fails, plan
from tests.web.driving import ends, fits_a_phone, press, run_shown, save_workflow, step

PAY = plan(
    """
    Step 1: Pay each
      REPEAT people TIMES, NUMBERED n
        Step 1.1: Pay
          USE t.do
          WITH value: n
      END
    """,
    inputs="people: 3",
)
CALLS = ".calls > li > div:first-child"


async def test_a_form_tries_a_dry_run_whose_effects_are_all_listed_and_then_made(engine, visit):
    save_workflow(engine.service.home, "pay", PAY)
    tab = await visit()
    await tab.get_by_role("link", name="start a workflow").click()
    await tab.get_by_role("region", name="Your workflows").get_by_role("link").click()
    await tab.get_by_label("people").fill("110")
    await press(tab, "Dry run")
    await ends(tab, "Dry run ended")
    trial = run_shown(tab)
    await expect(tab.get_by_text("In all: 110 × t.do.")).to_be_visible()
    await press(tab, "Last")
    await expect(tab.get_by_role("row").last.get_by_role("cell")).to_have_text(["1.1[110]", "t.do", "110"])
    await expect(step(tab, "1.1")).to_have_attribute("data-state", "unsent")
    assert await fits_a_phone(tab)
    assert not engine.tools.calls

    await tab.go_back()
    await expect(tab.get_by_label("people")).to_have_value("110")
    await tab.go_forward()
    await press(tab, "Run it for real")
    await press(tab, "Start the real run")
    await ends(tab)
    await expect(tab.get_by_text(f"Builds on {trial}")).to_be_visible()
    assert engine.tools.values() == list(range(1, 111))


async def test_a_dry_run_that_could_not_see_the_end_says_so(engine, visit):
    logic = "Step 1: Pay\nUSE t.do\nSAVE AS paid\nStep 2: Decide\nIF paid is true THEN\nStep 2.1: Thank\nUSE t.do\nEND"
    tab = await visit((await engine.run(plan(logic), dry_run=True)).run_id)
    await expect(tab.get_by_role("region", name="Effects")).to_contain_text("a real run may do more")
    await expect(tab.locator(".notes")).to_contain_text(["Warning:"])


async def test_redoing_a_check_of_a_rolled_back_release_says_that_it_goes_live_again(engine, visit):
    engine.tools.script("smoke", Fails("It answers 500."), read_only=True)
    logic = """
        Step 1: Make it live
          USE t.do
          WITH value: "broken-release"
          UNDO USING t.put WITH value: "good-release"
        Step 2: Try it
          USE t.smoke
          IF it fails THEN stop "Rolled back"
    """
    tab = await visit((await engine.run(plan(logic))).run_id)
    await step(tab, "2").get_by_role("button").click()
    await press(tab, "Redo this step")
    await expect(tab.locator(".calls > li")).to_have_text(["t.do step 1valuebroken-release"])
    await expect(tab.get_by_role("button", name="Go back")).to_be_focused()
    await tab.keyboard.press("Escape")
    await expect(tab.get_by_role("button", name="Redo this step")).to_be_focused()
    assert engine.tools.values("do") == ["broken-release"]


async def test_a_redo_tells_reused_rounds_from_the_remade_one_and_the_runs_link_to_each_other(engine, visit):
    first = (await engine.run(PAY)).run_id
    tab = await visit(first)
    await expect(tab.locator(".times")).to_contain_text(["took"])
    await press(tab, "1.1[2]: done")
    await expect(tab.locator(".story .took")).to_contain_text(" s")
    await press(tab, "Redo this step")
    await expect(tab.locator(CALLS)).to_have_text(["t.do step 1.1[2]"])
    await press(tab, "Start the new run")
    await expect(step(tab, "1.1").locator(".note")).to_have_text("1 made anew · 2 reused")
    await expect(tab.get_by_role("button", name="1.1[1]: reused")).to_be_visible()
    assert engine.tools.values() == [1, 2, 3, 2]

    second = run_shown(tab)
    await tab.get_by_role("link", name=first).click()
    await expect(tab.get_by_text("Runs made from this one")).to_contain_text(f"{second} (succeeded)")


async def test_a_repeat_is_asked_about_for_one_round_unless_the_whole_step_is_chosen(engine, visit):
    logic = """
        Step 1: Pay each
          FOR EACH who IN people, NUMBERED n
            Step 1.1: Pay
              USE t.do
              WITH value: who, number: n
          END
    """
    first = await engine.run(plan(logic, inputs='people: ["Zed", "Ada", "Bo", "Cy"]'))
    tab = await visit((await engine.run(from_run=first.run_id, inputs={"people": ["Ada", "Bo", "Cy"]})).run_id)
    question = tab.get_by_role("article")
    await expect(question).to_contain_text("Ada")
    await expect(question).not_to_contain_text("`")
    await expect(question.locator(".primary")).to_have_count(0)
    await press(tab, "Repeat it")
    await press(tab, "Call it again")
    await tab.locator('[data-question="q2"]').get_by_label("every such round").check()
    await press(tab, "Do not repeat it")
    await ends(tab)
    assert engine.tools.values() == ["Zed", "Ada", "Bo", "Cy", "Ada"]


async def test_a_waiting_run_that_a_redo_takes_over_names_its_successor(engine, visit):
    first = (await engine.run(plan('Step 1: Pay\n  USE t.do\nStep 2: Ask\n  APPROVE "Go?"'))).run_id
    tab = await visit(first)
    await step(tab, "1").get_by_role("button").click()
    await press(tab, "Redo this step")
    await expect(tab.locator(".consequence")).to_contain_text("It takes over from this run")
    assert (await engine.until(first)).state == "waiting"
    await press(tab, "Start the new run")
    await tab.get_by_role("link", name=first).wait_for()
    second = run_shown(tab)
    await tab.go_back()
    await expect(tab.locator(".callout")).to_have_text(f"This run was taken over by {second}, and nothing was undone.")
