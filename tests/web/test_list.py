"""The list of runs, in Chromium."""

from datetime import date, timedelta

from playwright.async_api import expect

from paws.service import searching
from tests.support.engine import Engine, plan
from tests.web.driving import fits_a_phone, press, step

INPUTS = 'currency: "EUR"\ncustomer: "acme"'
BILL = 'WORKFLOW "Bill"\n' + plan("Step 1: Set\n  SET x TO 1", inputs=INPUTS)
ASK = 'WORKFLOW "Ask"\n' + plan('Step 1: Ask\n  APPROVE "Go?"')
STOP = 'WORKFLOW "Stop"\n' + plan('Step 1: Stop\n  STOP "No paper"')


def rows(place):
    return place.locator(".runs a")


async def bill(engine, customer):
    return await engine.run(BILL, inputs={"currency": "EUR", "customer": customer})


async def test_an_old_waiting_run_comes_first_and_back_returns_to_the_row_that_was_opened(engine, visit):
    await engine.run(ASK)
    for number in range(105):
        await bill(engine, f"customer-{number}")
    tab = await visit()
    await expect(rows(tab.get_by_role("region", name="Waiting for you"))).to_contain_text(["Ask"])
    await expect(rows(tab)).to_have_count(101)
    await press(tab, "Show earlier runs")
    row = tab.get_by_role("link", name="customer: customer-2 · currency: EUR")
    await row.scroll_into_view_if_needed()
    before = await row.bounding_box()
    await row.click()
    await expect(tab.get_by_role("status")).to_have_text("Succeeded")
    await tab.go_back()
    await expect(row).to_be_focused()
    assert abs((await row.bounding_box())["y"] - before["y"]) <= 1
    await expect(tab.get_by_role("button", name="Show earlier runs")).to_be_hidden()


async def test_runs_are_found_by_state_workflow_date_and_words(engine, visit):
    for customer in ("Émile", "100%", "Ada"):
        await bill(engine, customer)
    await engine.run(STOP)
    await engine.run(ASK)
    tab = await visit()
    assert await fits_a_phone(tab)
    for words, found in {"bill éMILE": "Émile", "%": "100%", "paper": "No paper"}.items():
        await tab.get_by_label("Search").fill(words)
        await expect(rows(tab)).to_have_count(1)
        await expect(rows(tab)).to_contain_text([found])
    await tab.get_by_label("State").select_option("Waiting for you")
    await tab.get_by_role("link", name="Clear the filters").click()
    await expect(rows(tab)).to_have_count(5)
    await tab.get_by_label("State").select_option("Failed")
    await expect(rows(tab).locator("strong")).to_have_text(["Stop"])
    await tab.get_by_label("State").select_option("Any state")
    await tab.get_by_label("Workflow").select_option("Bill")
    await tab.get_by_label("To", exact=True).fill(str(date.today()))
    await tab.reload()
    await expect(rows(tab).locator("strong")).to_have_text(["Bill"] * 3)
    await tab.get_by_label("From").fill(str(date.today() + timedelta(1)))
    await expect(tab.get_by_text("No run matches")).to_be_visible()


async def test_a_run_that_lost_its_process_is_not_listed_as_running(engine, visit, monkeypatch):
    monkeypatch.setattr(searching, "STALLED_AFTER_SECONDS", 0)
    other = await Engine().open()
    other.tools = engine.tools
    entered, _ = engine.tools.gate("slow")
    await other.start(plan("Step 1: Work\n  USE t.slow"))
    await entered.wait()
    tab = await visit()
    await expect(rows(tab).locator(".badge")).to_have_text("Running")
    await other.close()
    await expect(rows(tab.get_by_role("region", name="Waiting for you")).locator(".badge")).to_have_text("Interrupted")
    await rows(tab).click()
    await expect(step(tab, "1")).to_have_attribute("data-state", "stopped")
    await expect(tab.get_by_role("status")).to_have_text("Interrupted")
