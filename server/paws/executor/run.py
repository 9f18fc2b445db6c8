"""A run while it has an owner: what its strands share, and the ways in which it is brought to a halt."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TypeVar

from paws.executor.journal import Inbox, Journal
from paws.executor.ports import Ports
from paws.executor.reuse import Contents
from paws.executor.scheduler import Halt, Strand, Switchboard
from paws.validator.validator import Finished
from paws_aol.plan import WorkflowPlan
from paws_schemas.catalog import Access
from paws_schemas.errors import StoreError
from paws_schemas.events import Entry, EventType, Payload

T = TypeVar("T")


class Run:
    journal: Journal
    contents: Contents
    finished: dict[str, Finished]

    def __init__(self, ports: Ports) -> None:
        self.ports = ports
        self.inbox = Inbox()
        self.board = Switchboard(self._on_idle)
        self.strand = Strand(self.board)
        self.fault: StoreError | None = None
        self.parked = False
        self.revision: Payload | None = None
        self.undoing = False
        self.left = 0
        """An estimate of the steps still to come."""
        self.awaited: Counter[str] = Counter()
        self.held = 0
        """How many questions come from a server that is in the middle of a call."""
        self._clock_zero = 0.0
        self._idle_since: float | None = None
        self._resting: asyncio.Task[None] | None = None
        self._abortable: dict[asyncio.Task[object], Callable[[], bool]] = {}
        self._aborted: set[asyncio.Task[object]] = set()
        ports.log.listen(self._on_signal, self._on_fault)

    async def observe(self) -> None:
        """Read the log, and start from a clean sheet."""
        log = self.ports.log
        await self.flush()
        self.journal = Journal(str(log.workspace), self.inbox)
        async for page in log.replay():
            for event in page:
                self.journal.read(event)
        self.contents = Contents(log.workspace, log.run_id)
        self.finished, self.revision, self.left = {}, None, 0
        self._clock_zero = self.ports.clock.now() - self.journal.seconds

    @property
    def seconds(self) -> float:
        """Time spent running, which leaves out waiting for an answer and having no owner."""
        return self.ports.clock.now() - self._clock_zero

    @property
    def aborting(self) -> bool:
        """Whether even calls in flight are to be given up."""
        return bool(self.fault or self.parked or (self.inbox.cancellation and not self.undoing))

    @property
    def halted(self) -> bool:
        return self.aborting or self.revision is not None

    def log(self, type: EventType, address: str | None, payload: Payload) -> None:
        if not self.parked:
            self.journal.count(type, address or "", payload)
            self.ports.log.append_event(type, address, payload)

    async def flush(self) -> None:
        try:
            await self.ports.log.flush()
        except StoreError as error:
            self._on_fault(error)
            raise Halt from error

    def withdraw(self, question_id: str) -> None:
        if question_id in self.journal.open_questions and question_id not in self.inbox.answers:
            address = self.journal.open_questions[question_id]
            self.journal.withdraw(question_id)
            self.log(EventType.QUESTION_WITHDRAWN, address, {"question_id": question_id})

    async def abortable(self, work: Awaitable[T], when: Callable[[], bool]) -> T:
        """Await `work`, but halt if `when` turns true at a `rouse`."""
        task = asyncio.current_task()
        assert task
        self._abortable[task] = when
        try:
            return await work
        except asyncio.CancelledError:
            if task in self._aborted and task.cancelling() == 1:
                raise Halt from None
            raise
        finally:
            del self._abortable[task]
            if task in self._aborted:
                self._aborted.remove(task)
                task.uncancel()

    def rouse(self) -> None:
        """Make every strand look at whether it should halt."""
        self.board.wake_all()
        for task, when in self._abortable.items():
            if task not in self._aborted and when():
                self._aborted.add(task)
                task.cancel()

    def _on_signal(self, signal: Entry) -> None:
        self.inbox.receive(signal)
        if self._idle_since is not None:
            self._clock_zero += self.ports.clock.now() - self._idle_since
            self._idle_since = None
        if self.inbox.cancellation:
            self.rouse()
        else:
            self.board.wake(signal.payload["question_id"])

    def _on_fault(self, error: StoreError) -> None:
        self.fault = self.fault or error
        self.rouse()

    def _on_idle(self) -> None:
        if not self._resting or self._resting.done():
            self._resting = asyncio.create_task(self._rest())

    async def _rest(self) -> None:
        while not self.strand.busy and not self.aborting:
            # Left from before a restart: a server's question whose call is gone, or one that is no longer needed.
            for question_id in [each for each in self.journal.open_questions if not self.awaited[each]]:
                self.withdraw(question_id)
            held, self._idle_since = self.held > 0, self.ports.clock.now()
            try:
                rested = await self.ports.log.rest(held=held)
            except StoreError as error:
                self._on_fault(error)
                return
            if rested and not held:
                self.parked = True
                self.rouse()
            # The call that held the process may have ended during the commit, and left a question of its own.
            if rested and self.held:
                return


@dataclass(slots=True)
class Frame:
    """One plan being run: the run's own, or a sub-plan at one attempt of its RUN step."""

    run: Run
    plan: WorkflowPlan
    prefix: str = ""
    parent: "Frame | None" = None
    started: float = 0
    deadline: float | None = None
    left: int = 0
    rights: dict[str, Access] = field(init=False)

    def __post_init__(self) -> None:
        self.rights = {grant.extension: grant.access for grant in self.plan.grants}
        if self.parent:
            above = self.parent.rights
            self.rights = {
                name: "read-only" if above[name] == "read-only" else access
                for name, access in self.rights.items()
                if name in above
            }

    @property
    def ending(self) -> Payload | None:
        return self.run.journal.stopped.get(self.prefix)

    @property
    def stopping(self) -> bool:
        return self.ending is not None or (self.parent is not None and self.parent.stopping)

    def halted(self) -> bool:
        return self.run.halted or (self.stopping and not self.run.undoing)

    def check_halt(self) -> None:
        if self.halted():
            raise Halt

    def stop(self, address: str, error: Payload | None) -> None:
        """End this plan, with an error or (for FINISH) without. Branches race for this, so the winner is logged."""
        if not self.halted():
            ending = self.run.journal.stopped[self.prefix] = {"frame": self.prefix, "error": error}
            self.run.log(EventType.PLAN_STOPPED, address, ending)
            self.run.rouse()

    def lineage(self) -> list["Frame"]:
        return [self, *self.parent.lineage()] if self.parent else [self]

    def expect(self, steps: int) -> None:
        self.left += steps
        self.run.left += steps
