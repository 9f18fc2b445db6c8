"""Every server here is started by the test, on loopback."""

import json
import os
import threading
import time
from email.utils import formatdate
from pathlib import Path

import pytest

import paws
from paws_extensions.http import server as extension
from paws_schemas.calls import HOSTS_ENV, IN_DOUBT_META, LINKS_ENV, NEEDS_USER_META, RETRY_AFTER_META
from tests.support.engine import plan
from tests.support.extension_calls import Caller
from tests.support.host import write_config
from tests.support.loopback import HANG_UP, Site


@pytest.fixture
def site():
    with Site() as started:
        yield started


@pytest.fixture
def other():
    with Site() as started:
        yield started


@pytest.fixture
def http(tmp_path):
    return Caller(extension.server, tmp_path)


@pytest.mark.parametrize(
    ("content", "media_type", "body"),
    [
        (b'{"a": [1]}', "application/json", {"a": [1]}),
        (b'\xef\xbb\xbf{"a": 1}', "application/problem+json; charset=utf-8", {"a": 1}),
        (b"007", "text/plain", "007"),
        ("Müller".encode("latin-1"), "text/html; charset=iso-8859-1", "Müller"),
    ],
)
async def test_a_reply_is_data_if_it_is_json_and_otherwise_text(http, site, content, media_type, body):
    site.pages["/"] = (200, content, {"Content-Type": media_type, "Set-Cookie": "session=1"})
    reply = await http("get", url=site.url)
    assert (reply["body"], "set-cookie" in reply["headers"]) == (body, False)


async def test_a_query_is_escaped_and_joins_the_one_in_the_address(http, site):
    site.pages["/"] = (200, "")
    await http("get", url=f"{site.url}/?a=1", query={"q": "x&y=z #", "n": [1, 2], "none": None})
    assert site.requests[0].path == "/?a=1&q=x%26y%3Dz+%23&n=1&n=2"


@pytest.mark.parametrize(
    ("page", "words"),
    [
        ((404, "No such order"), "404 Not Found: No such order."),
        ((200, b"\x89PNG\r\n\x1a\n" + bytes(range(256))), "Use http.download"),
        ((200, b'{"a": NaN}', {"Content-Type": "application/json"}), "says that it is JSON, and is not"),
        ((200, "x" * 2001), "is larger than"),
        ((302, "", {"Location": "/"}), "redirects more than 10 times"),
        ((302, "", {"Location": "file:///nowhere"}), "is not a link"),
    ],
)
async def test_a_reply_that_is_no_good_fails_with_its_cause(http, site, monkeypatch, page, words):
    monkeypatch.setattr(extension, "LARGEST_REPLY_BYTES", 2000)
    site.pages["/"] = page
    assert words in await http.refusal("get", url=site.url)


async def test_an_allowed_status_is_no_failure(http, site):
    assert (await http("get", url=site.url, allow_status=[404]))["status"] == 404


async def test_a_redirect_goes_only_to_a_listed_host_and_without_the_first_ones_credentials(
    http, site, other, monkeypatch
):
    monkeypatch.setenv(HOSTS_ENV, json.dumps({site.host: {"X-Key": "secret"}}))
    site.pages |= {"/": (302, "", {"Location": "/next"}), "/next": (302, "", {"Location": other.url})}
    other.pages["/"] = (200, "there")
    refused = await http.result("get", url=site.url)
    assert (refused.meta[NEEDS_USER_META], other.requests) == (True, [])
    monkeypatch.setenv(LINKS_ENV, json.dumps([other.host]))
    assert (await http("get", url=site.url))["body"] == "there"
    assert {each.headers["X-Key"] for each in site.requests} == {"secret"}
    assert "X-Key" not in other.requests[0].headers


async def test_a_plan_cannot_give_credentials(http, site):
    assert "cannot give" in await http.refusal("get", url=site.url, headers={"authorization": "Bearer x"})
    assert "cannot give" in await http.refusal("get", url=f"http://me:pw@{site.host}/")
    assert site.requests == []


@pytest.mark.parametrize(
    ("arguments", "body", "media_type"),
    [
        ({"json": {"a": "é"}}, '{"a": "é"}', "application/json"),
        ({"text": '{"a": 1}'}, '{"a": 1}', "text/plain; charset=utf-8"),
        ({"form": {"a": "b&c", "on": True}}, "a=b%26c&on=true", "application/x-www-form-urlencoded"),
        ({"file": "a.csv"}, "x,y", "text/csv"),
    ],
)
async def test_send_carries_its_body_and_the_idempotency_key(http, site, tmp_path, arguments, body, media_type):
    (tmp_path / "a.csv").write_text("x,y", encoding="utf-8")
    site.pages |= {"/": (307, "", {"Location": "/here"}), "/here": (201, {"id": 1})}
    assert (await http("send", url=site.url, key="k-1", **arguments))["body"] == {"id": 1}
    sent = site.requests[-1]
    assert (sent.method, sent.body.decode(), sent.headers["Content-Type"]) == ("POST", body, media_type)
    assert sent.headers["Idempotency-Key"] == "k-1"


@pytest.mark.parametrize(
    ("page", "in_doubt"),
    [(HANG_UP, True), ((504, ""), True), ((400, ""), False), ((301, "", {"Location": "/new"}), False)],
)
async def test_a_send_that_may_have_acted_is_in_doubt_and_none_is_sent_twice(http, site, page, in_doubt):
    site.pages["/"] = page
    result = await http.result("send", url=site.url, json=1)
    assert (result.is_error, IN_DOUBT_META in (result.meta or {}), len(site.requests)) == (True, in_doubt, 1)


async def test_a_send_that_was_taken_succeeds_even_if_its_reply_is_faulty(http, site):
    site.pages["/"] = (200, b"{", {"Content-Type": "application/json"})
    assert (await http("send", url=site.url))["status"] == 200


async def test_a_host_that_never_answers_is_given_up(http, site, monkeypatch):
    monkeypatch.setattr(extension, "REQUEST_SECONDS", 0.2)
    given_up = threading.Event()
    site.pages["/"] = lambda _: given_up.wait(60) and HANG_UP
    assert "took too long" in await http.refusal("get", url=site.url)
    given_up.set()


@pytest.mark.parametrize("as_date", [False, True])
async def test_retry_after_is_passed_on(http, site, as_date):
    site.pages["/"] = (429, "", {"Retry-After": formatdate(time.time() + 600, usegmt=True) if as_date else "600"})
    assert (await http.result("get", url=site.url)).meta[RETRY_AFTER_META] == pytest.approx(600, abs=60)


async def test_a_download_overwrites_nothing_and_one_past_the_limit_leaves_nothing(http, site, tmp_path, monkeypatch):
    site.pages["/a.bin"] = (200, b"\0\1\2")
    saved = [await http("download", url=f"{site.url}/a.bin") for _ in range(2)]
    assert [(each["name"], Path(each["path"]).read_bytes()) for each in saved] == [
        ("a.bin", b"\0\1\2"),
        ("a-2.bin", b"\0\1\2"),
    ]
    monkeypatch.setattr(extension, "LARGEST_DOWNLOAD_BYTES", 2)
    assert "larger than" in await http.refusal("download", url=f"{site.url}/a.bin")
    assert len(list(tmp_path.iterdir())) == 2


async def test_in_a_run_an_unlisted_host_asks_a_wait_is_honoured_and_a_lost_send_is_in_doubt(site, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "open-sesame")
    write_config(os.environ["PAWS_HOME"], hosts={site.host: {"headers": {"Authorization": "Bearer ${SHOP_KEY}"}}})
    replies = [(429, "", {"Retry-After": "1"}), (200, {"echo": "open-sesame"}), HANG_UP]
    site.pages["/"] = lambda _: replies.pop(0)
    logic = f'Step 1: Get\nUSE http.get\nWITH url: "{site.url}"\nSAVE AS got\n'
    logic += f'Step 2: Send\nUSE http.send\nWITH url: "{site.url}", json: {{path: "/etc/hosts"}}\nRESULT got: got.body'
    status = await paws.run_workflow(aol=plan(logic, "http: execute"))
    assert (status.questions[0].human_only, site.requests) == (True, [])
    for question in ("q1", "q2"):
        status = await paws.approve(status.run_id, question)
    assert status.questions[0].kind == "in_doubt"
    assert site.requests[1].time - site.requests[0].time >= 1
    assert site.requests[1].headers["Authorization"] == "Bearer open-sesame"
    status = await paws.approve(status.run_id, "q3", "skip")
    assert status.results == {"got": {"echo": "[paws-secret:SHOP_KEY]"}}
