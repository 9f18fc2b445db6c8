"""A whole job on the page of `paws serve --transport http`, with real extensions and a model server on loopback."""

from playwright.async_api import expect

from paws.service import Home
from paws.service.page_access import page_address
from tests.support.engine import plan
from tests.support.fixture_server import fixture_entry, read_ledger
from tests.support.model_stand_in import ModelStandIn
from tests.support.serving import paws_on_a_port
from tests.web.driving import configure, download, ends, press, save_workflow, step

REMIND = "# Reminds whoever owes money.\n" + plan(
    """
    Step 1: Read the bills
      USE data.parse_csv
      WITH path: bills
      SAVE AS rows
    Step 2: Look
      APPROVE "Remind them?"
      SHOW rows
    Step 3: Remind
      USE fx.effect
      WITH label: greeting
      SAVE AS sent
      CHECK sent.label satisfies "it is polite"
    RESULT rows: rows
    """,
    provider="data: execute\nfx: execute",
    inputs='resource bills: required\ngreeting: "Pay up"  # How each letter begins',
)


async def test_a_job_is_uploaded_tried_revised_judged_and_downloaded(tab, tmp_path):
    home = Home(tmp_path / "served")
    save_workflow(home, "remind", REMIND)
    revised = REMIND.replace("Step 3: Remind", "Step 3: Remind them kindly")
    script = [f"Kinder words.\n```aol\n{revised}```", {"reason": "It says please.", "verdict": "Yes", "confidence": 1}]
    with ModelStandIn(script) as model:
        configure(home, models={"planner": model.settings}, mcpServers={"fx": fixture_entry(tmp_path / "fx")})
        with paws_on_a_port(home.root) as served:
            await tab.goto(page_address(home, served.base))
            await tab.get_by_role("link", name="Start", exact=True).click()
            await tab.get_by_role("link", name="Reminds whoever owes money.").click()
            await expect(tab.get_by_label("greeting")).to_have_accessible_description("How each letter begins")
            await tab.get_by_label("greeting").fill("Please pay")
            bills = {"name": "bills.csv", "mimeType": "text/csv", "buffer": b"who;owes\r\nAda;12\r\n"}
            await tab.get_by_label("Choose files for bills").set_input_files(bills)
            await press(tab, "Dry run")
            await expect(tab.locator(".calls > li")).to_have_text(["fx.effect step 3labelPlease pay"])
            assert not read_ledger(tmp_path / "fx", "effect")

            await press(tab, "Run it for real")
            await press(tab, "Start the real run")
            await expect(tab.get_by_role("article").get_by_role("cell")).to_have_text(["Ada", "12"])
            await press(tab, "Ask for changes")
            await tab.get_by_label("What should change?").fill("Be kind")
            await press(tab, "Send")
            await expect(tab.locator(".planner")).to_contain_text("Kinder words.")
            await press(tab.locator('[data-question="q2"]'), "Approve")
            await ends(tab)
            await step(tab, "3").get_by_role("button", name="Remind them kindly").click()
            await expect(tab.locator(".story")).to_contain_text("It says please.")
            saved = await download(tab, tab.get_by_role("button", name="Download CSV"))
            await tab.goto("about:blank")
    assert saved == ("rows.csv", b'"who","owes"\r\n"Ada",12\r\n')
    assert [each["arguments"] for each in read_ledger(tmp_path / "fx", "effect")] == [{"label": "Please pay"}]
