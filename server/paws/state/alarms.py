"""What happens to a run with no person and no owner involved. Everything here is called through `Database`.

An alarm ends a parked run's timer, or closes a question: with what was posted to its address, or else as timed out.
Either is an ordinary answer in the log, so it races with a person's answer as two people's answers do: the first wins.
"""

import json
import secrets
import sqlite3
import time
from typing import Any

from paws.config.home import Home
from paws.state import payloads
from paws.state.database import transaction
from paws.state.signals import read_question
from paws.state.tables import TIMER, RunRow, insert_events, select_runs
from paws_schemas.errors import UsageError
from paws_schemas.events import TIMED_OUT, EventType
from paws_schemas.payloads import Answered


def ring_alarms(
    db: sqlite3.Connection, home: Home, *, run: int | None = None, pool: str | None = None, timers_early: bool = False
) -> bool:
    """Those that are due: all, one run's or one pool's. `timers_early` hands timers back to their runs' owners."""

    def due() -> list[Any]:
        return db.execute(
            "SELECT run, question_id FROM alarms JOIN runs ON id = run WHERE (time <= ? OR (? AND question_id = ?))"
            " AND (?4 IS NULL OR run = ?4) AND (?5 IS NULL OR pool = ?5)",
            (time.time(), timers_early, TIMER, run, pool),
        ).fetchall()

    if not due():
        return False
    with transaction(db):
        for number, question_id in due():
            db.execute("DELETE FROM alarms WHERE run = ? AND question_id = ?", (number, question_id))
            (row,) = select_runs(db, "id = ?", number)
            if question_id != TIMER:
                _close_question(db, home, row, question_id)
            elif row.view.parked:
                insert_events(db, row, [(EventType.RUN_WOKEN({}).entry(), "{}")])
    return True


def pool_has_alarms(db: sqlite3.Connection, pool: str) -> bool:
    return bool(db.execute("SELECT 1 FROM alarms JOIN runs ON id = run WHERE pool = ? LIMIT 1", (pool,)).fetchall())


def new_address(db: sqlite3.Connection, run: int) -> str:
    """Gives its token."""
    token = secrets.token_urlsafe(24)
    db.execute("INSERT INTO addresses (token, run) VALUES (?, ?)", (token, run))
    return token


def is_unused_address(db: sqlite3.Connection, run: int, token: str) -> bool:
    unused = "SELECT 1 FROM addresses WHERE token = ? AND run = ? AND question_id IS NULL"
    return bool(db.execute(unused, (token, run)).fetchall())


def post_answer(db: sqlite3.Connection, home: Home, token: str, value: Any) -> str:
    """Gives the run's id. An answer that comes before its question is kept for it."""
    text = json.dumps(value, sort_keys=True)
    with transaction(db):
        row = db.execute("SELECT run, question_id, value FROM addresses WHERE token = ?", (token,)).fetchone()
        if not row:
            raise UsageError("unknown_address", "No run has given out this address.")
        (run,), question_id, earlier = select_runs(db, "id = ?", row[0]), row[1], row[2]
        if earlier == text:
            return run.run_id
        if earlier is not None:
            raise UsageError("already_answered", "Another answer has been posted here, and an address takes only one.")
        db.execute("UPDATE addresses SET value = ? WHERE token = ?", (text, token))
        if run.view.ended or (question_id and not _close_question(db, home, run, question_id)):
            raise UsageError("stale_question", "The run no longer waits for this answer.")
    return run.run_id


def _close_question(db: sqlite3.Connection, home: Home, run: RunRow, question_id: str) -> bool:
    workspace = home.workspace(run.run_id)
    asked = read_question(db, run, workspace, question_id)
    if not asked.open:
        return False
    answer: Answered = {"question_id": question_id, "decision": TIMED_OUT, "channel": "timer"}
    posted = "SELECT value FROM addresses WHERE run = ? AND question_id = ? AND value IS NOT NULL"
    for (value,) in db.execute(posted, (run.number, question_id)).fetchall():
        answer |= {"decision": "answer", "value": json.loads(value), "channel": "address"}
    event = EventType.ANSWER(answer).entry(asked.question.step)
    insert_events(db, run, [(event, payloads.encode(event, workspace))])
    return True
