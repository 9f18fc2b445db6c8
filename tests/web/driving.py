"""What a person does on the page, and the things that a test sets before them."""

import json

from playwright.async_api import expect


async def press(place, name):
    await place.get_by_role("button", name=name, exact=True).click()


async def ends(tab, words="Succeeded"):
    await expect(tab.get_by_role("status")).to_have_text(words)


async def download(tab, control):
    async with tab.expect_download() as arriving:
        await control.click()
    file = await arriving.value
    return file.suggested_filename, (await file.path()).read_bytes()


async def fits_a_phone(tab):
    await tab.set_viewport_size({"width": 340, "height": 700})
    return await tab.evaluate("document.documentElement.scrollWidth <= innerWidth")


def step(tab, key):
    return tab.locator(f'[data-step="{key}"]')


def run_shown(tab):
    return tab.url.partition("#run=")[2]


def file_record(path):
    return {"path": str(path), "size": path.stat().st_size}


def configure(home, **settings):
    home.config.write_text(json.dumps(settings), encoding="utf-8")


def save_workflow(home, name, text):
    home.workflows.mkdir(parents=True, exist_ok=True)
    (home.workflows / f"{name}.aol").write_text(text, encoding="utf-8")
