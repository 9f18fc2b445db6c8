"""The page, served by the real service in this process, and Chromium to look at it."""

import shutil

import httpx2
import pytest

from paws.fronts.web.serving import serve_page
from paws.service.page_access import page_address, page_token
from tests.support.engine import Engine
from tests.support.parts import require

PATIENCE_MS = 60_000


@pytest.fixture
async def engine():
    opened = await Engine().open()
    yield opened
    await opened.close()


@pytest.fixture
async def base(engine):
    async with serve_page(engine.service, 0) as served:
        yield served.base


@pytest.fixture
async def stranger(base):
    async with httpx2.AsyncClient(base_url=base, trust_env=False, verify=False, timeout=60) as client:
        yield client


@pytest.fixture
async def owner(engine, base):
    headers = {"Authorization": f"Bearer {page_token(engine.service.home)}"}
    async with httpx2.AsyncClient(base_url=base, headers=headers, trust_env=False, verify=False, timeout=60) as client:
        yield client


@pytest.fixture(scope="module")
async def browser():
    program = require(shutil.which("chromium"), "Chromium")
    from playwright.async_api import async_playwright, expect

    expect.set_options(timeout=PATIENCE_MS)
    async with async_playwright() as playwright:
        launched = await playwright.chromium.launch(executable_path=program)
        yield launched
        await launched.close()


@pytest.fixture
async def tab(browser):
    """A test fails if a script of the page throws."""
    context, thrown = await browser.new_context(reduced_motion="reduce"), []
    context.set_default_timeout(PATIENCE_MS)
    context.on("weberror", lambda error: thrown.append(error.error))
    yield await context.new_page()
    await context.close()
    assert not thrown


@pytest.fixture
def visit(engine, base, tab):
    async def go(run_id=None):
        await tab.goto(page_address(engine.service.home, base) + (f"&run={run_id}" if run_id else ""))
        await tab.get_by_role("link", name="All runs").wait_for()
        return tab

    return go
