"""`callsPerMinute`: when each extension was last called, by any run in any process."""

import sqlite3
import time

from paws.state.database import transaction


def take_turn(db: sqlite3.Connection, extension: str, gap: float) -> float:
    """Zero if the caller may call now, which is then recorded. Otherwise the seconds until it should ask again."""
    with transaction(db):
        now = time.time()
        for (last,) in db.execute("SELECT time FROM last_calls WHERE extension = ?", (extension,)).fetchall():
            # A time in the future means that the clock was set back.
            if 0 <= now - last < gap:
                return float(last + gap - now)
        db.execute("INSERT OR REPLACE INTO last_calls VALUES (?, ?)", (extension, now))
    return 0
