"""The triggers, in Chromium."""

from pathlib import Path

from playwright.async_api import expect

from paws.service.triggers.adding import TriggerRequest, add_trigger
from paws.service.triggers.deliveries import deliver
from paws.service.triggers.manage import find_trigger
from tests.support.engine import plan
from tests.web.driving import fits_a_phone, press, save_workflow


async def test_triggers_show_their_next_time_and_last_outcome_and_can_be_paused(engine, visit):
    service = engine.service
    save_workflow(service.home, "job", plan('Step 1: Stop\n  STOP "No paper"'))
    await add_trigger(service, TriggerRequest("job", "mornings", cron="0 8 * * *", timezone="UTC"), Path.cwd())
    hook = await add_trigger(service, TriggerRequest("job", "orders", webhook=True), Path.cwd())
    await engine.until((await deliver(service, hook, {}, None)).run_id)
    tab = await visit()
    await expect(tab.get_by_text("trigger: orders")).to_be_visible()
    await tab.get_by_role("link", name="Triggers").click()
    mornings = tab.get_by_role("listitem").filter(has_text="mornings")
    assert (await mornings.locator("time").get_attribute("datetime")).endswith("T08:00:00.000Z")
    await expect(tab.get_by_text("No daemon is running")).to_be_visible()
    assert await fits_a_phone(tab)

    await press(tab, "Pause mornings")
    await expect(tab.get_by_role("button", name="Resume mornings")).to_be_focused()
    await expect(mornings).not_to_contain_text("Next")
    assert (await find_trigger(service, "mornings")).state == "paused"
    await press(tab, "Resume mornings")
    await expect(mornings).to_contain_text("Next")

    await tab.get_by_role("link", name="Failed").click()
    await expect(tab.get_by_text("Started by the trigger orders")).to_be_visible()
