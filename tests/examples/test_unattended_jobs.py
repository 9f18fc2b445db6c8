"""The unattended examples, each under a real daemon that is killed and started again."""

import asyncio
import json
import os
import shutil
import sqlite3
import threading
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

import paws
from benchmarks.chaos.daemon import DaemonProcess
from paws.service.core import Service
from paws.service.triggers.manage import list_triggers
from tests.support import host
from tests.support.loopback import HANG_UP, Site
from tests.support.real_servers import sqlite_server


@pytest.fixture
def home():
    return Path(os.environ["PAWS_HOME"])


@pytest.fixture
async def daemon(home):
    process = DaemonProcess(home)
    yield process
    await process.stop()


@pytest.fixture
def site():
    with Site() as started:
        yield started


def add_trigger(home, example, *options, **inputs):
    (home / "workflows").mkdir()
    shutil.copy(host.ROOT / "examples" / example / f"{example}.aol", home / "workflows")
    given = [f"--input={name}={value}" for name, value in inputs.items()]
    assert json.loads(host.paws("trigger", "add", example, "--name", "t", *options, *given, "--json").stdout)["when"]


async def eventually(holds):
    async with asyncio.timeout(180):
        while not holds():
            await asyncio.sleep(0.05)


async def last_run(outcome, after=None):
    async with Service.open() as service, asyncio.timeout(180):
        while True:
            (trigger,) = (await list_triggers(service)).triggers
            if trigger.last_outcome == outcome and trigger.last_run_id != after:
                return await paws.get_status(trigger.last_run_id)
            await asyncio.sleep(0.05)


async def test_reminders_reach_each_late_payer_once(home, daemon, site, tmp_path):
    def invoice(*rows):
        with closing(sqlite3.connect(tmp_path / "shop.db")) as db, db:
            db.execute("CREATE TABLE IF NOT EXISTS invoices (email, amount, due, paid)")
            db.executemany("INSERT INTO invoices VALUES (?, ?, ?, ?)", rows)

    def sent():
        return [json.loads(each.body) for each in site.requests]

    killed = threading.Event()
    site.pages["/send"] = lambda request: killed.wait(180) and HANG_UP if b"bo@" in request.body else (200, {})
    invoice(
        ("ada@x.test", 10, "2020-01-01", 0), ("ADA@x.test", 2.5, "2020-02-01", 0), ("bo@x.test", 7, "2020-01-01", 0)
    )
    invoice(
        ("cy@x.test", 1, "2020-01-01", 0), ("paid@x.test", 1, "2020-01-01", 1), ("early@x.test", 1, "2999-01-01", 0)
    )
    host.write_config(home, mcpServers={"db": sqlite_server(tmp_path / "shop.db")}, links=[site.host])
    # Every third second of every day stands in for weekday mornings.
    add_trigger(home, "reminders", "--cron", "*/3 * * * * *", "--overlap", "skip", mail_url=f"{site.url}/send")
    await daemon.start()
    await eventually(lambda: len(site.requests) == 2)
    await daemon.stop(kill=True)
    killed.set()
    invoice(("di@x.test", 3, "2020-01-01", 0))
    await daemon.start()
    (first, *_) = [each["run_id"] for each in json.loads(host.paws("status", "--json").stdout)["runs"]][::-1]
    async with asyncio.timeout(180):
        while not (questions := (await paws.get_status(first)).questions):
            await asyncio.sleep(0.05)
    assert (questions[0].kind, questions[0].details["arguments"]["json"]["to"]) == ("in_doubt", "bo@x.test")
    await paws.approve(first, questions[0].question_id, "skip")
    later = await last_run("succeeded", after=first)
    assert (await last_run("succeeded", after=later.run_id)).results == {"reminded": []}
    assert [each["to"] for each in sent()] == ["ada@x.test", "bo@x.test", "cy@x.test", "di@x.test"]
    assert sent()[0]["text"] == "You owe us 12.50."


async def test_the_inbox_files_what_came_before_and_while_it_was_down(home, daemon, tmp_path):
    inbox, archive = tmp_path / "inbox", tmp_path / "archive"
    inbox.mkdir()
    host.write_config(home, folders={"write": [str(inbox), str(archive)]})
    add_trigger(home, "inbox", "--watch", inbox, inbox=inbox, archive=archive)
    await daemon.start()
    (inbox / "Gas Bill.PDF").write_text("first", encoding="utf-8")
    first = await last_run("succeeded")
    await daemon.stop(kill=True)
    (inbox / "Gas Bill.PDF").write_text("second", encoding="utf-8")
    await daemon.start()
    second = await last_run("succeeded", after=first.run_id)
    assert Path(first.results["filed"]).relative_to(archive).as_posix() == f"{date.today():%Y-%m/%Y-%m-%d} gas-bill.pdf"
    assert [Path(each.results["filed"]).read_text(encoding="utf-8") for each in (first, second)] == ["first", "second"]
    assert list(inbox.iterdir()) == []


async def test_the_price_watch_posts_each_change_once(home, daemon, site):
    site.pages |= {"/price": (200, {"price": 12.5}), "/post": (204, "")}
    host.write_config(home, links=[site.host])
    add_trigger(home, "price_watch", "--every", "2s", price_url=f"{site.url}/price", post_url=f"{site.url}/post")
    await daemon.start()
    await last_run("succeeded")
    await daemon.stop(kill=True)
    site.pages["/price"] = (200, {"price": 9.99})
    await daemon.start()
    await eventually(lambda: [each.method for each in site.requests[-3:]] == ["POST", "GET", "GET"])
    assert [json.loads(each.body) for each in site.requests if each.body] == [{"was": 12.5, "now": 9.99}]
