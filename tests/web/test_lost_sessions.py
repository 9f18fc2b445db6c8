"""The questions about a lost session, in Chromium."""

import sys

import pytest
from playwright.async_api import expect

from tests.reruns.conftest import ToolsBesideRealOnes
from tests.reruns.test_sessions import BANK, has_owner, paying
from tests.support.host import write_config
from tests.web.driving import ends, press


@pytest.mark.parametrize(
    ("buttons", "paid"),
    [
        (["Set it up again", "Do not repeat it"], "test 2"),
        (["Go on with a new one", "Go on without setting it up"], "default 2"),
    ],
)
async def test_a_lost_session_is_asked_about_in_plain_words_with_no_default(engine, visit, tmp_path, buttons, paid):
    engine.tools = ToolsBesideRealOnes()
    ledger = tmp_path / "ledger.txt"
    ledger.touch()
    entry = {"command": sys.executable, "args": [str(BANK), str(ledger)], "sandbox": "off", "sessionSeconds": 3}
    write_config(engine.service.home.root, mcpServers={"bank": entry})
    waiting = await engine.run(paying("bank: execute, stateful"))
    while await has_owner(engine, waiting):
        await engine.service.store.wait_for_news(1, waiting.run_id)
    tab = await visit((await engine.answer(waiting)).run_id)
    card = tab.locator("article.question")
    await expect(card.get_by_role("heading")).to_have_text("A session was lost")
    await expect(card.get_by_role("button")).to_have_text(["Set it up again", "Go on with a new one", "Stop the run"])
    await expect(card.locator(".message")).to_contain_text("PAWS can set it up again, by sending step 1")
    await expect(card.locator("button.primary")).to_have_count(0)
    for button in buttons:
        await press(tab, button)
    await ends(tab)
    assert ledger.read_text(encoding="utf-8").splitlines() == ["test 1", paid]
