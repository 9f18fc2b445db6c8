"""Many processes on one store."""

import asyncio
import sqlite3
from contextlib import closing

from benchmarks.chaos.__main__ import run_chaos
from benchmarks.chaos.judging import judge_calls
from tests.durability.site import settle, three_steps

SERVERS, RUNS = 8, 100


async def test_a_hundred_runs_from_eight_servers_on_a_new_store_lose_nothing(site):
    assert not site.home.database.exists()
    hosts = await asyncio.gather(*(site.host() for _ in range(SERVERS)))
    aol = three_steps("effect", "{n} ").replace("USER INPUTS", "USER INPUTS\nn: 0")
    runs = await asyncio.gather(
        *(hosts[n % SERVERS].call("run_workflow", aol=aol, inputs={"n": n}, wait_seconds=0) for n in range(RUNS))
    )
    for n in range(RUNS):
        await site.called(f"{n} long")
    site.let_go()

    assert {(await settle(hosts[n % SERVERS], run))["state"] for n, run in enumerate(runs)} == {"succeeded"}
    assert sorted(site.calls()) == sorted(f"{n} {step}" for n in range(RUNS) for step in ("before", "long", "after"))
    assert (site.home.logs / "worker.log").read_bytes() == b""
    with closing(sqlite3.connect(site.home.database)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert (
            db.execute("SELECT count(*) FROM events").fetchone()
            == db.execute("SELECT sum(last_seq) FROM runs").fetchone()
        )
        assert db.execute("SELECT count(*) FROM events WHERE type = 'RUN_CLAIMED'").fetchone() == (RUNS,)


async def test_ten_kills_among_real_work_break_no_promise(tmp_path):
    report = await run_chaos(tmp_path.resolve(), kills=10, seed=1)

    assert {name: faults for name, faults in report["faults"].items() if faults} == {}
    assert report["kills"] == {"extension": 7, "worker": 1, "recovering worker": 1, "server": 1}
    assert report["calls cut short"] > 0


def test_the_chaos_judge_sees_each_kind_of_fault():
    def call(label, receipt, tool="charge", after=()):
        about = {"label": label, "receipt": receipt, "tool": tool, "after": after}
        return [{"event": "call", **about}, {"event": "effect", **about}]

    records = [
        *call("1/store", "a", "store"),
        *call("1/open", "b", after=["a"]),
        *call("1/store", "c", "store"),
        *call("1/open", "d"),
        call("1/send", "e")[0],
        {"event": "allowed", "label": "1/send"},
        *call("1/send", "f"),
    ]
    jobs = {"1": {"state": "succeeded", "results": {"receipts": ["b"]}}, "2": None}
    assert list(judge_calls(records, jobs).values()) == [["1/store"], ["1/open"], ["1/open"], ["2: None"], ["1"]]
