import asyncio

import httpx2
import pytest

from paws.client.oauth import login
from paws_schemas.errors import PawsError
from tests.support.oauth_server import oauth_server

MASK = "[paws-secret:oauth:fx]"


@pytest.fixture
async def authority():
    async with oauth_server() as found:
        yield found


async def log_in(own, name="fx"):
    await login(name, own.config, own.home, own.provider, lambda url: httpx2.get(url, follow_redirects=True))


async def test_a_login_is_asked_for_kept_encrypted_and_masked(bench, authority):
    own = bench({"fx": {"url": authority.url}})
    assert "paws login fx" in (await own.spec()).remedy
    assert authority.clients == {}

    await log_in(own)
    assert await own.value("fx.token") == MASK
    stored = b"".join(file.read_bytes() for file in own.home.root.rglob("*") if file.is_file())
    assert not any(token.encode() in stored for token in (*authority.access, *authority.refresh))


async def test_two_restarted_clients_refresh_the_token_once(bench, authority):
    servers = {"fx": {"url": authority.url}}
    await log_in(bench(servers))
    authority.access.clear()
    assert await asyncio.gather(bench(servers).value("fx.token"), bench(servers).value("fx.token")) == [MASK, MASK]
    assert (authority.refreshes, len(authority.clients)) == (1, 1)


async def test_a_revoked_login_fails_the_call_until_the_next_login(bench, authority):
    own = bench({"fx": {"url": authority.url}})
    await log_in(own)
    await own.value("fx.token")
    authority.access.clear()
    authority.refresh.clear()
    result = await own.call("fx.token")
    assert (result.outcome, result.needs_user) == ("failed", True)
    assert "paws login fx" in result.error
    await log_in(own)
    assert await own.value("fx.token") == MASK


async def test_tokens_do_not_follow_a_name_to_another_address(bench, authority):
    await log_in(bench({"fx": {"url": authority.url}}))
    assert "HTTP 401" in (await bench({"fx": {"url": authority.url + "?other"}}).spec()).problem


async def test_a_login_that_cannot_be_made_says_why(bench, authority):
    authority.agrees = False
    own = bench({"fx": {"url": authority.url}, "keyed": {"url": authority.url, "headers": {"Authorization": "x"}}})
    for name, cause in [("fx", "access_denied"), ("files", "no `url`"), ("keyed", "header"), ("keyd", "`keyed`")]:
        with pytest.raises(PawsError, match=cause):
            await log_in(own, name)
