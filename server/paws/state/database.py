"""Opening `paws.db`: refusing what is not ours to touch, migrating, and one trip to its thread a transaction."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Concatenate, ParamSpec, TypeVar

import aiosqlite

from paws.state.home import Home
from paws.state.migrations import APPLICATION_ID, MIGRATIONS
from paws.state.reserve import set_aside
from paws_schemas.errors import StoreError

P = ParamSpec("P")
T = TypeVar("T")

BUSY_SECONDS = 60  # for another process's transaction, or its migration
CHECKED_ON_OPEN_BYTES = 8_000_000  # a larger store would slow every command; `paws doctor` checks any size


class Database(aiosqlite.Connection):
    """aiosqlite costs a thread switch a statement, so whole transactions are sent to its thread instead."""

    def __init__(self, home: Home) -> None:
        super().__init__(lambda: _connect(home), iter_chunk_size=64)
        self._thread.daemon = True
        self._home = home

    async def open(self) -> None:
        try:
            await self
        except StoreError:
            # Its thread reports its own end to the event loop, and prints a traceback if that has closed.
            await asyncio.to_thread(self._thread.join)
            raise

    async def call(self, work: Callable[Concatenate[sqlite3.Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        try:
            result: T = await self._execute(work, self._conn, *args, **kwargs)  # type: ignore[no-untyped-call]
        except sqlite3.Error as error:
            raise _explain(error, self._home) from error
        return result

    def post(
        self, then: Callable[[Exception | None], None], work: Callable[[sqlite3.Connection, T], None], argument: T
    ) -> None:
        """`call` without a task or a future, for what every step waits on. `then` is told the error, if any."""
        loop = asyncio.get_running_loop()

        def run() -> None:
            fault: Exception | None = None
            try:
                work(self._conn, argument)
            except Exception as error:
                fault = _explain(error, self._home) if isinstance(error, sqlite3.Error) else error
            loop.call_soon_threadsafe(then, fault)

        if self._running:
            self._tx.put_nowait((None, run))
        else:
            loop.call_soon(then, ValueError("the store has been closed"))


@contextmanager
def transaction(db: sqlite3.Connection, mode: str = "IMMEDIATE") -> Iterator[None]:
    db.execute(f"BEGIN {mode}")
    try:
        yield
        db.execute("COMMIT")
    finally:
        if db.in_transaction:
            db.execute("ROLLBACK")


def _connect(home: Home) -> sqlite3.Connection:
    home.prepare()
    try:
        db = sqlite3.connect(home.database, timeout=BUSY_SECONDS, isolation_level=None)
        try:
            _make_ready(db, home)
        except BaseException:
            _close_untouched(db, home)
            raise
    except (sqlite3.Error, OSError) as error:
        raise _explain(error, home) from error
    return db


def _close_untouched(db: sqlite3.Connection, home: Home) -> None:
    """The last connection to close writes a leftover WAL into the database, unless it is read-only."""
    with ExitStack() as stack:
        with suppress(sqlite3.Error, OSError):
            if home.database.with_name(f"{home.database.name}-wal").stat().st_size:
                reader = stack.enter_context(closing(sqlite3.connect(f"{home.database.as_uri()}?mode=ro", uri=True)))
                reader.execute("PRAGMA schema_version")
        db.close()


def _make_ready(db: sqlite3.Connection, home: Home) -> None:
    db.execute("PRAGMA synchronous=FULL")
    outdated = _version(db, home) < len(MIGRATIONS)
    if outdated or home.database.stat().st_size <= CHECKED_ON_OPEN_BYTES:
        (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            raise _damaged(home, verdict.splitlines()[-1])
    if outdated:
        from filelock import FileLock

        # Switching to WAL does not wait for other connections as a transaction does.
        with FileLock(home.locks / "migration", timeout=BUSY_SECONDS):
            _migrate(db, home)


def _version(db: sqlite3.Connection, home: Home) -> int:
    version, application, tables = db.execute(
        "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    if version > len(MIGRATIONS):
        raise StoreError(
            "store_too_new",
            f"{home.database} was written by a newer PAWS (format {version}; this one reads up to {len(MIGRATIONS)}).",
            "It has not been touched. Upgrade PAWS, or set PAWS_HOME to another folder.",
        )
    if tables and application != APPLICATION_ID:
        raise _damaged(home, "it is another program's database")
    return int(version)


def _migrate(db: sqlite3.Connection, home: Home) -> None:
    version = _version(db, home)
    if version == len(MIGRATIONS):
        return
    if version == 0:
        db.execute("PRAGMA auto_vacuum=INCREMENTAL")
        db.execute("PRAGMA journal_mode=WAL")
    with transaction(db):
        for migration in MIGRATIONS[version:]:
            for statement in migration:
                db.execute(statement)
        db.execute(f"PRAGMA application_id={APPLICATION_ID}")
        db.execute(f"PRAGMA user_version={len(MIGRATIONS)}")
    set_aside(home)


def _damaged(home: Home, cause: str) -> StoreError:
    return StoreError(
        "store_damaged",
        f"{home.database} is damaged: {cause}.",
        "It has not been touched. Restore it from a backup, rescue it with sqlite3's .recover command, "
        "or move it aside to start an empty one; the workspaces are not affected.",
    )


def _explain(error: Exception, home: Home) -> StoreError:
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return _damaged(home, str(error))
    if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        hint = "Close the program that is holding it, then try again."
    else:
        hint = "Check that the disk has free space (`paws prune` frees some) and that the folder is writable."
    return StoreError("store_unwritable", f"PAWS cannot use {home.database}: {error}.", hint)
