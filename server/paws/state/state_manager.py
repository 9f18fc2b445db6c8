"""The append-only log, as a run's owner writes it.

`append_event` only queues. The queue is committed as soon as the event loop is free, so one step's end, the next
one's start and whatever other runs have queued all share a commit. `flush` waits for that commit. Events reach the
disk in the order queued, so what survives a crash is always a prefix of what the owner did.

Other processes write only answers and cancellations. These "signals" come back to the owner with each commit, and
from a slow poll while it has nothing to commit.
"""

import asyncio
import sqlite3
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from weakref import WeakValueDictionary

from paws.state import payloads
from paws.state.database import Database, transaction
from paws.state.home import Home
from paws.state.tables import Encoded, RunRow, insert_events, select_events, select_runs
from paws.state.view import RunView
from paws_schemas.errors import StoreError, UsageError
from paws_schemas.events import FINAL_EVENTS, SIGNALS, Entry, EventType, Payload

SIGNAL_POLL_SECONDS = 0.15  # for an answer or a cancellation from another process
REPLAY_PAGE = 2000
_NEWS = frozenset({EventType.QUESTION, EventType.RUN_WAITING, EventType.RUN_RELEASED, *FINAL_EVENTS.values()})


class EventLog:
    """One owner's hold on one run."""

    def __init__(self, store: "Store", run: RunRow, owner: str | None) -> None:
        self.run_id, self.number, self.kind, self.owner = run.run_id, run.number, run.kind, owner
        self.workspace = store.home.workspace(run.run_id)
        self.failure: StoreError | None = None
        self.observers: list[Callable[[Entry], None]] = []
        self._store = store
        self._seen = run.last_seq
        self._latest: _Batch | None = None
        self._on_signal: Callable[[Entry], None] = lambda _: None
        self._on_failure: Callable[[StoreError], None] = lambda _: None

    def listen(self, on_signal: Callable[[Entry], None], on_failure: Callable[[StoreError], None]) -> None:
        self._on_signal, self._on_failure = on_signal, on_failure
        self._store.watch(self)

    def append_event(self, type: EventType, step: str | None, payload: Payload) -> None:
        if self.failure:
            return
        event = Entry(type, step, payload, time.time())
        self._open_batch().events.append(event)
        for observer in self.observers:
            observer(event)

    async def flush(self) -> None:
        if self._latest and not self._latest.done.is_set():
            await self._latest.done.wait()
        if self.failure:
            raise self.failure

    async def rest(self, *, held: bool) -> bool:
        """Mark the run as waiting, and give it up unless `held`. Refused if a signal has come meanwhile."""
        batch = self._open_batch()
        batch.rest_unless_after = self._seen
        batch.events.append(Entry(EventType.RUN_WAITING, None, {"held": held}, time.time()))
        await self.flush()
        return batch.rested

    async def release(self, error: Payload | None = None) -> None:
        """Give up a run that has not ended, so that another process can pick it up."""
        with suppress(StoreError):
            await self.flush()
        self.failure = None
        self.append_event(EventType.RUN_RELEASED, None, {"error": error} if error else {})
        await self.flush()

    async def replay(self) -> AsyncIterator[list[Entry]]:
        await self.flush()
        async for page in self._store.pages(self.number, self.workspace, restore=("value",)):
            yield page

    def close(self) -> None:
        self._store.unwatch(self)

    def _open_batch(self) -> "_Batch":
        if self._latest is None or self._latest.sealed:
            self._latest = _Batch(self)
            self._store.queue(self._latest)
        return self._latest

    def _deliver(self, signals: Sequence[Entry]) -> None:
        for signal in signals:
            if signal.seq > self._seen:
                self._seen = signal.seq
                self._on_signal(signal)

    def _fail(self, error: StoreError) -> None:
        if not self.failure:
            self.failure = error
            self._on_failure(error)


@dataclass(slots=True)
class _Batch:
    log: EventLog
    events: list[Entry] = field(default_factory=list)
    done: asyncio.Event = field(default_factory=asyncio.Event)
    sealed: bool = False
    rest_unless_after: int | None = None
    rested: bool = False
    signals: Sequence[Entry] = ()
    error: StoreError | None = None


class Store:
    """One process's connection to the log of every run."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.db = Database(home)
        self._queued: list[_Batch] = []
        self._writer: asyncio.Task[None] | None = None
        self._watched: dict[int, EventLog] = {}
        self._watcher: asyncio.Task[None] | None = None
        self._news: WeakValueDictionary[str | None, asyncio.Event] = WeakValueDictionary()

    @classmethod
    async def open(cls, home: Home) -> "Store":
        store = cls(home)
        await store.db.open()
        return store

    async def close(self) -> None:
        if self._watcher:
            self._watcher.cancel()
        if self._writer:
            await self._writer
        await self.db.close()

    async def initialize_state(
        self,
        run_id: str,
        state_zero: Payload,
        *,
        kind: str = "run",
        inherited: Sequence[Entry] = (),
        owner: str | None = None,
        pool: str | None = None,
        request: tuple[str, str] | None = None,
    ) -> EventLog:
        """Record a new run. Where `request` (its id and hash) is already known, this gives the earlier run's log."""
        events = [Entry(EventType.STATE_ZERO, None, state_zero, time.time()), *inherited]
        if owner:
            events.append(Entry(EventType.RUN_CLAIMED, None, {}, time.time()))
        run = await self.db.call(_create, self.home.workspace(run_id), run_id, kind, events, owner, pool, request)
        return EventLog(self, run, owner if run.run_id == run_id else None)

    async def claim(self, run: RunRow, owner: str, pool: str | None) -> EventLog | None:
        """Take the run from the owner that `run` shows. Of several who try, one succeeds."""
        claimed = await self.db.call(_claim, run, owner, pool)
        return EventLog(self, claimed, owner) if claimed else None

    async def find(self, run_id: str) -> RunRow:
        for run in await self.db.call(select_runs, "run_id = ? AND NOT pruning", run_id.strip()):
            return run
        raise unknown_run(run_id)

    async def get_last_successful_step(self, run_id: str) -> str | None:
        return (await self.find(run_id)).view.last_success

    async def pages(self, number: int, workspace: Path, restore: Sequence[str] = ()) -> AsyncIterator[list[Entry]]:
        after = 0
        while page := await self.db.call(select_events, number, workspace, after, REPLAY_PAGE, restore):
            yield page
            if len(page) < REPLAY_PAGE:
                return
            after = page[-1].seq

    async def wait_for_news(self, seconds: float, run_id: str | None = None) -> None:
        """Sleep, but wake as soon as this process records a question or the end of that run, or of any."""
        news = self._news.setdefault(run_id, asyncio.Event())
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await news.wait()

    async def collect_signals(self) -> None:
        if self._watched:
            for log, signals in await self.db.call(_unseen_signals, dict(self._watched)):
                log._deliver(signals)

    def watch(self, log: EventLog) -> None:
        self._watched[log.number] = log
        if not self._watcher or self._watcher.done():
            self._watcher = asyncio.create_task(self._watch())

    def unwatch(self, log: EventLog) -> None:
        if self._watched.get(log.number) is log:
            del self._watched[log.number]

    def queue(self, batch: _Batch) -> None:
        self._queued.append(batch)
        if not self._writer or self._writer.done():
            self._writer = asyncio.create_task(self._write())

    async def _watch(self) -> None:
        while self._watched:
            await asyncio.sleep(SIGNAL_POLL_SECONDS)
            with suppress(StoreError):  # the next append reports it
                await self.collect_signals()

    async def _write(self) -> None:
        while self._queued:
            batches, self._queued = self._queued, []
            for batch in batches:
                batch.sealed = True
                # After a failed batch, a later one would leave a hole in the log.
                batch.error = batch.log.failure
            try:
                await self.db.call(_commit, batches)
            except Exception as error:
                for batch in batches:
                    batch.error = _as_store_error(error)
            for batch in batches:
                self._settle(batch)

    def _settle(self, batch: _Batch) -> None:
        if batch.error:
            batch.log._fail(batch.error)
        else:
            batch.log._deliver(batch.signals)
        batch.done.set()
        if any(event.type in _NEWS for event in batch.events):
            for subject in (batch.log.run_id, None):
                if news := self._news.pop(subject, None):
                    news.set()


def unknown_run(run_id: str) -> UsageError:
    hint = "`paws status`, or get_status with no arguments, lists the runs."
    return UsageError("unknown_run", f"There is no run or plan {run_id[:100]!r}.", hint)


def _as_store_error(error: Exception) -> StoreError:
    if isinstance(error, StoreError):
        return error
    return StoreError(
        "store_unwritable",
        f"PAWS cannot record the run's progress: {error}.",
        "Check that the disk has free space and that PAWS_HOME is writable.",
    )


def _encode(events: Sequence[Entry], workspace: Path) -> list[Encoded]:
    try:
        return [(event, payloads.encode(event, workspace)) for event in events]
    except (OSError, ValueError, RecursionError) as error:
        raise _as_store_error(error) from error


def _commit(db: sqlite3.Connection, batches: Sequence[_Batch]) -> None:
    ready = []
    for batch in batches:
        try:
            if not batch.error:
                ready.append((batch, _encode(batch.events, batch.log.workspace)))
        except StoreError as error:
            batch.error = error
    with transaction(db):
        for batch, events in ready:
            _append(db, batch, events)


def _append(db: sqlite3.Connection, batch: _Batch, events: list[Encoded]) -> None:
    log = batch.log
    found = select_runs(db, "id = ? AND owner = ?", log.number, log.owner)
    if not found:
        batch.error = StoreError("claim_lost", f"This process no longer owns run {log.run_id}.")
        return
    run = found[0]
    if run.signal_seq > log._seen:
        batch.signals = _signals(db, log)
    if batch.rest_unless_after is not None:
        batch.rested = run.signal_seq <= batch.rest_unless_after
        if not batch.rested:
            events = [each for each in events if each[0].type != EventType.RUN_WAITING]
    insert_events(db, run, events)


def _signals(db: sqlite3.Connection, log: EventLog) -> list[Entry]:
    return select_events(db, log.number, log.workspace, log._seen, -1, types=SIGNALS)


def _unseen_signals(db: sqlite3.Connection, logs: dict[int, EventLog]) -> list[tuple[EventLog, list[Entry]]]:
    signalled = db.execute("SELECT id, signal_seq, owner FROM runs WHERE due").fetchall()
    return [
        (log, _signals(db, log))
        for number, seq, owner in signalled
        if (log := logs.get(number)) and owner == log.owner and seq > log._seen
    ]


def _create(
    db: sqlite3.Connection,
    workspace: Path,
    run_id: str,
    kind: str,
    events: Sequence[Entry],
    owner: str | None,
    pool: str | None,
    request: tuple[str, str] | None,
) -> RunRow:
    request_id, request_hash = request or (None, None)
    encoded = _encode(events, workspace)
    with transaction(db):
        for earlier in select_runs(db, "request_id = ?", request_id) if request else ():
            return earlier
        number = db.execute(
            "INSERT INTO runs (run_id, kind, request_id, request_hash, created, view) VALUES (?, ?, ?, ?, ?, '{}')",
            (run_id, kind, request_id, request_hash, events[0].time),
        ).lastrowid
        run = RunRow(number or 0, run_id, kind, request_hash, events[0].time, owner, pool, 0, 0, RunView())
        insert_events(db, run, encoded)
    return run


def _claim(db: sqlite3.Connection, seen: RunRow, owner: str, pool: str | None) -> RunRow | None:
    with transaction(db):
        for run in select_runs(db, "id = ? AND due AND owner IS ?", seen.number, seen.owner):
            run.owner, run.pool = owner, pool
            insert_events(db, run, [(Entry(EventType.RUN_CLAIMED, None, {}, time.time()), "{}")])
            return run
    return None
