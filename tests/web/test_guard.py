import socket

import httpx2
import pytest
from starlette.responses import PlainTextResponse

from paws.fronts.web.guard import Guard


async def status_for(bound, host, origin=None):
    """In memory: no name here is looked up."""
    transport = httpx2.ASGITransport(Guard(PlainTextResponse("in"), bound))
    headers = {"Host": host} | ({"Origin": origin} if origin else {})
    async with httpx2.AsyncClient(transport=transport) as client:
        return (await client.get("http://paws.test/", headers=headers)).status_code


@pytest.mark.parametrize(
    ("bound", "host", "origin", "expected"),
    [
        ("127.0.0.1", "127.0.0.1:80", None, 200),
        ("127.0.0.1", "LOCALHOST:9", "http://localhost:9", 200),
        ("::1", "[::1]:9", "http://[::1]:9", 200),
        ("127.0.0.1", "other.test:9", "http://other.test:9", 421),
        ("127.0.0.1", "localhost.other.test", None, 421),
        ("127.0.0.1", "other.test@localhost", None, 421),
        ("127.0.0.1", "[broken", None, 421),
        ("127.0.0.1", "192.0.2.7:9", None, 421),
        ("127.0.0.1", "localhost:9", "http://other.test", 403),
        ("127.0.0.1", "localhost:9", "http://localhost:10", 403),
        ("127.0.0.1", "localhost:9", "null", 403),
        ("0.0.0.0", "192.0.2.7:9", "http://192.0.2.7:9", 200),
        ("0.0.0.0", f"{socket.gethostname()}:9", None, 200),
        ("0.0.0.0", "other.test:9", "http://other.test:9", 421),
        ("0.0.0.0", "192.0.2.7:9", "http://192.0.2.8:9", 403),
    ],
)
async def test_only_this_servers_names_and_pages_get_in(bound, host, origin, expected):
    assert await status_for(bound, host, origin) == expected


async def test_a_listed_name_gets_in_through_a_proxy(monkeypatch):
    monkeypatch.setenv("PAWS_ALLOWED_HOSTS", "one.test, https://Paws.test:8443")
    assert await status_for("127.0.0.1", "paws.test", "https://paws.test") == 200
    assert await status_for("127.0.0.1", "127.0.0.1:9", "https://one.test") == 200
    assert await status_for("127.0.0.1", "two.test") == 421
