"""The verdict. What was called, and when, is taken from the tools' ledger and never from PAWS's log."""

import sqlite3
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from benchmarks.chaos.host import Reply
from benchmarks.chaos.ledger import Record
from benchmarks.chaos.workload import result_labels

Faults = dict[str, list[str]]


def judge_calls(records: Sequence[Record], jobs: Mapping[str, Reply | None]) -> Faults:
    label_of = {each["receipt"]: each["label"] for each in records if "receipt" in each}
    finished: set[str] = set()
    calls: Counter[str] = Counter()
    allowed: Counter[str] = Counter()
    effects: dict[str, list[Record]] = {}
    again, unasked = [], []
    for record in records:
        label = record["label"]
        if record["event"] == "allowed":
            allowed[label] += 1
        elif record["event"] == "effect":
            effects.setdefault(label, []).append(record)
        elif record["event"] == "call":
            calls[label] += 1
            if label in finished:
                again.append(label)
            if record["tool"] == "charge" and calls[label] > 1 + allowed[label]:
                unasked.append(label)
            finished.update(label_of[receipt] for receipt in record.get("after", ()))
    ended = {job: status for job, status in jobs.items() if status and status["state"] == "succeeded"}

    def receipts(job: str) -> list[str | None]:
        return [effects[label][-1]["receipt"] if label in effects else None for label in result_labels(job)]

    return {
        "finished steps called again": again,
        "unsafe calls repeated without a question": unasked,
        "unsafe effects that happened twice": [
            label for label, made in effects.items() if len(made) > 1 and made[0]["tool"] == "charge"
        ],
        "runs stuck or failed": [f"{job}: {status}" for job, status in jobs.items() if job not in ended],
        "wrong results": [job for job, status in ended.items() if status["results"]["receipts"] != receipts(job)],
    }


def judge_store(database: Path, jobs: int) -> Faults:
    with closing(sqlite3.connect(database)) as db:
        problems = [verdict for (verdict,) in db.execute("PRAGMA integrity_check") if verdict != "ok"]
        (runs,) = db.execute("SELECT count(*) FROM runs").fetchone()
    return {
        "requests that made two runs": [f"{runs} runs for {jobs} requests"] if runs > jobs else [],
        "faults in the integrity check": problems,
    }


def calls_cut_short(records: Sequence[Record]) -> int:
    events = Counter(each["event"] for each in records)
    return events["call"] - events["reply"]
