"""Tables, downloads and Markdown, in Chromium."""

import csv
import io
import json
from pathlib import Path

from PIL import Image
from playwright.async_api import expect

from tests.support.engine import plan
from tests.support.fixture_server import png
from tests.web.driving import download, ends, file_record, fits_a_phone, press, step

GET = "Step 1: Get\n  USE t.get\n  SAVE AS rows\n"
RESULT = "RESULT rows: rows"


async def test_a_long_table_is_paged_to_its_end_with_approve_in_view(engine, visit):
    rows = [{"number": n, "name": f"Customer {n}", "note": "A rather long note. " * 3} for n in range(1, 5001)]
    engine.tools.script("get", rows)
    tab = await visit((await engine.run(plan(f'{GET}Step 2: Ask\n  APPROVE "These?"\n  SHOW rows\n{RESULT}'))).run_id)
    await expect(tab.get_by_role("columnheader")).to_have_text(["number", "name", "note"])
    assert await fits_a_phone(tab)
    await expect(tab.get_by_role("button", name="Approve")).to_be_in_viewport(ratio=1)
    await press(tab, "Next")
    await expect(tab.get_by_text("51–100 of 5,000 rows")).to_be_visible()
    await press(tab, "Approve")
    await ends(tab)
    await step(tab, "1").get_by_role("button").click()
    for place in (tab.locator(".results"), tab.locator(".story")):
        await press(place, "Last")
        await expect(place.get_by_role("row").last).to_contain_text("Customer 5000")
    name, content = await download(tab, tab.locator(".results").get_by_role("button", name="Download JSON"))
    assert (name, json.loads(content)) == ("rows.json", rows)


async def test_a_table_is_downloaded_as_csv_in_which_text_stays_text(engine, visit):
    rows = [
        {"name": "=SUM(A1)", "owes": -9.5, "id": 2**53 + 1},
        {"name": 'Zoë, "Z"\nsecond line', "owes": None, "constructor": ["a"]},
    ]
    engine.tools.script("get", rows)
    tab = await visit((await engine.run(plan(GET + RESULT))).run_id)
    name, content = await download(tab, tab.get_by_role("button", name="Download CSV"))
    assert name == "rows.csv" and content.startswith(b"\xef\xbb\xbf")
    assert list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))) == [
        ["name", "owes", "id", "constructor"],
        ["'=SUM(A1)", "-9.5", "9007199254740993", ""],
        ['Zoë, "Z"\nsecond line', "", "", '["a"]'],
    ]


async def test_markdown_is_previewed_without_script_or_other_hosts_and_can_be_downloaded(engine, base, visit):
    elsewhere = base.replace("127.0.0.1", "localhost")
    text = (
        "# Café report\n\nIt is **good**. <script>localStorage.setItem('ran', 1)</script>\n\n"
        "| Who | Owes |\n|---|---|\n| Ada | 12 |\n\n3. third\n\n"
        f"![Own](<a chart.png>) ![Other]({elsewhere}/seen.png) [Run](javascript:alert(1)) [Site]({elsewhere}/)\n"
    )

    def get(call):
        (folder := call.workspace / "out").mkdir()
        (folder / "a chart.png").write_bytes(png())
        (folder / "report.md").write_bytes(text.encode("utf-16"))
        return file_record(folder / "report.md")

    engine.tools.add("get", get)
    tab = await visit((await engine.run(plan(GET + RESULT))).run_id)
    preview = tab.locator(".markdown")
    await expect(preview.get_by_role("heading")).to_have_text("Café report")
    await expect(preview.get_by_role("cell")).to_have_text(["Ada", "12"])
    await expect(preview.locator("ol")).to_have_attribute("start", "3")
    await expect(preview).to_contain_text("<script>")
    await expect(preview.locator("img")).to_have_js_property("naturalWidth", 8)
    await expect(preview).to_contain_text("[Picture not loaded: Other]")
    await expect(preview.get_by_role("link")).to_have_text(["Site"])
    assert await tab.evaluate("localStorage.getItem('ran')") is None
    assert await download(tab, tab.get_by_role("link", name="Download")) == ("report.md", text.encode("utf-16"))


async def test_a_picture_that_browsers_cannot_show_is_shown_and_downloaded_unchanged(engine, visit):
    def get(call):
        Image.new("RGB", (30, 20), "teal").save(call.workspace / "scan.tiff")
        return file_record(call.workspace / "scan.tiff")

    engine.tools.add("get", get)
    status = await engine.run(plan(GET + RESULT))
    tab = await visit(status.run_id)
    await expect(tab.get_by_role("img", name="scan.tiff")).to_have_js_property("naturalWidth", 30)
    _, content = await download(tab, tab.get_by_role("link", name="Download"))
    assert content == Path(status.workspace, "scan.tiff").read_bytes()
