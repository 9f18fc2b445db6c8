"""Starting a run from a form, in Chromium."""

import os
from pathlib import Path

from playwright.async_api import expect

from paws.service import uploads
from tests.support.engine import plan
from tests.web.driving import ends, fits_a_phone, press, run_shown, save_workflow

READING = plan(
    "Step 1: Read\n  USE t.size\n  WITH files: files\n  SAVE AS found\nRESULT found: found",
    inputs="resource files: required",
)


def reads_files(engine):
    def contents(files):
        paths = [
            Path(each["path"] if isinstance(each, dict) else each)
            for each in (files if isinstance(files, list) else [files])
        ]
        found = [file for path in paths for file in (sorted(path.rglob("*.*")) if path.is_dir() else [path])]
        return {file.name: file.read_text(encoding="utf-8") for file in found}

    engine.tools.add("size", contents, read_only=True)


async def open_form(engine, visit, text):
    save_workflow(engine.service.home, "job", text)
    tab = await visit()
    await tab.get_by_role("link", name="Start", exact=True).click()
    await tab.get_by_role("region", name="Your workflows").get_by_role("link").click()
    return tab


async def results(engine, tab):
    await ends(tab)
    return (await engine.until(run_shown(tab))).results


async def test_chosen_files_are_uploaded_kept_through_a_reload_and_need_no_consent(engine, visit):
    reads_files(engine)
    tab = await open_form(engine, visit, READING)
    await press(tab, "Start")
    await expect(tab.get_by_text("files: choose a file or a folder")).to_be_visible()
    chosen = [{"name": name, "mimeType": "text/plain", "buffer": name.encode()} for name in ("é #1.txt", "b.txt")]
    await tab.get_by_label("Choose files for files").set_input_files(chosen)
    await expect(tab.locator(".chosen")).to_contain_text("é #1.txt, b.txt")
    await tab.reload()
    assert await fits_a_phone(tab)
    await press(tab, "Start")
    assert sorted((await results(engine, tab))["found"].values()) == ["b.txt", "é #1.txt"]

    await expect(tab.get_by_role("region", name="Inputs")).to_contain_text("b.txt (uploaded)")
    await tab.get_by_role("link", name="Run again").click()
    await expect(tab.locator(".chosen")).to_contain_text("é #1.txt, b.txt")
    await press(tab, "Start")
    assert sorted((await results(engine, tab))["found"].values()) == ["b.txt", "é #1.txt"]
    assert len(engine.tools.calls) == 2


async def test_a_folder_is_uploaded_whole(engine, visit, tmp_path):
    reads_files(engine)
    (inner := tmp_path / "bills" / "old").mkdir(parents=True)
    for file in (inner / "a.csv", inner.parent / "b.csv"):
        file.write_text(file.stem, encoding="utf-8")
        os.utime(file, (1e9, 1e9))
    tab = await open_form(engine, visit, READING)
    await tab.get_by_label("Choose a folder for files").set_input_files(inner.parent)
    await press(tab, "Start")
    assert await results(engine, tab) == {"found": {"a.csv": "a", "b.csv": "b"}}
    assert {file.stat().st_mtime for file in engine.service.home.uploads.rglob("*.csv")} == {1e9}


async def test_run_again_starts_afresh_from_what_the_run_was_given(engine, visit, tmp_path):
    (tmp_path / "part.aol").write_text(
        plan("Step 1: Pay\n  USE t.do\n  WITH value: who", inputs="who: required"), encoding="utf-8"
    )
    inputs = 'customer: "acme"\nnote: "for {customer}"\ncopies: 1'
    text = plan(
        'Step 1: Bill\n  RUN "part.aol"\n  WITH who: customer\nRESULT note: note, copies: copies', inputs=inputs
    )
    first = await engine.run(text, file=tmp_path / "bill.aol", inputs={"customer": "ada", "note": "urgent"})
    (tmp_path / "part.aol").unlink()
    tab = await visit(first.run_id)
    await tab.get_by_role("link", name="Run again").click()
    await expect(tab.get_by_text("is done again")).to_be_visible()
    await expect(tab.get_by_label("customer")).to_have_value("ada")
    await tab.get_by_label("note").fill("")
    await tab.get_by_label("copies").fill("3")
    await press(tab, "Start")
    assert await results(engine, tab) == {"note": "for ada", "copies": 3}
    await expect(tab.get_by_role("heading", name="bill", exact=True)).to_be_visible()
    assert engine.tools.values() == ["ada", "ada"]


async def test_a_plan_that_cannot_run_says_why_and_keeps_what_was_typed(engine, visit):
    tab = await open_form(engine, visit, plan("Step 1: Go\n  USE t.doo\n  WITH value: who", inputs='who: "x"'))
    await tab.get_by_label("who").fill("Ada")
    await press(tab, "Start")
    await expect(tab.get_by_role("alert")).to_contain_text("Line 7 of the plan")
    await expect(tab.get_by_label("who")).to_have_value("Ada")


async def test_each_kind_of_input_has_its_control_and_arrives_as_that_kind(engine, visit):
    kinds = ("text", "number", "date", "boolean", "list", "record")
    inputs = "\n".join([*(f"a_{kind}: required {kind}" for kind in kinds), "pause: 10 minutes", "loud: true"])
    names = [*(f"a_{kind}" for kind in kinds), "pause", "loud"]
    result = ", ".join(f"{name}: {name}" for name in names)
    tab = await open_form(engine, visit, plan(f"Step 1: Go\n  USE t.read\nRESULT {result}", inputs=inputs))
    await expect(tab.get_by_label("pause")).to_have_accessible_description("In seconds. The plan has 10 minutes.")
    await tab.get_by_label("a_text").fill("007")
    await tab.get_by_role("spinbutton", name="a_number").fill("2.5")
    await tab.locator("input[type=date]").fill("2026-03-01")
    await tab.get_by_label("a_list").fill("Ada, Countess\n\n Grace \n")
    await tab.get_by_label("a_record").fill("[1]")
    await tab.get_by_label("loud").uncheck()
    await press(tab, "Start")
    await expect(tab.get_by_role("alert")).to_have_text("a_boolean: this cannot be left empty.")
    await expect(tab.get_by_label("a_boolean")).to_be_focused()
    await tab.get_by_label("a_boolean").select_option("No")
    await press(tab, "Start")
    await expect(tab.get_by_role("alert")).to_have_text("a_record: this must be a record.")
    await tab.get_by_label("a_record").fill('{"n": 1}')
    await tab.reload()
    await press(tab, "Start")
    values = ["007", 2.5, "2026-03-01", False, ["Ada, Countess", "Grace"], {"n": 1}, 600, False]
    assert await results(engine, tab) == dict(zip(names, values, strict=True))


async def test_a_file_that_is_too_large_is_refused_before_it_is_sent(engine, visit, monkeypatch):
    monkeypatch.setattr(uploads, "LARGEST_UPLOAD_BYTES", 4)
    tab = await open_form(engine, visit, READING)
    await tab.get_by_label("Choose files").set_input_files(
        {"name": "a.mov", "mimeType": "video/mp4", "buffer": b"12345"}
    )
    await expect(tab.get_by_role("alert")).to_contain_text("a.mov is too large to upload")
