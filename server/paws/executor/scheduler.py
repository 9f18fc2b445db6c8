"""Knowing when nothing in a run can go on.

A strand is one thread of the plan: its main line, a parallel branch or a round. It is busy unless it has paused,
for an answer or for other strands. `busy` counts the busy strands at or under each one, and whoever wakes a strand
raises the count at once, so the root reads zero only when the run truly waits for a person.
"""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Iterable

# Past this many rounds that wait on questions a loop starts no more, so one broken server does not ask 10,000 times.
MOST_WAITING_ROUNDS = 100


class Halt(Exception):
    """Unwinds a strand because its plan is stopping, being revised, or being put aside."""


class Strand:
    def __init__(self, board: "Switchboard", parent: "Strand | None" = None, crew: "_Crew | None" = None) -> None:
        self._board, self._parent, self._crew = board, parent, crew
        self._seated = False
        self.busy = 0
        self._stir()

    async def pause(self, topic: Hashable) -> None:
        """Sleep until `topic` or everybody is woken. The caller looks again at what it waits for."""
        woken = asyncio.get_running_loop().create_future()
        self._board.paused.setdefault(topic, {})[woken] = self
        self._settle()
        try:
            await woken
        finally:
            if self._board.paused.get(topic, {}).pop(woken, None):
                self._stir()

    async def take_seat(self) -> None:
        """A round gives up its AT A TIME place while it waits; this takes one again, in each enclosing loop."""
        while full := next((crew for strand, crew in self._standing() if crew.seated >= crew.seats), None):
            await self.pause(full)
        for strand, crew in self._standing():
            strand._seated = True
            crew.seated += 1

    async def fork(
        self, jobs: Iterable[Callable[["Strand"], Awaitable[None]]], seats: int, check_halt: Callable[[], None]
    ) -> None:
        """Run the jobs, `seats` at a time. If one halts, the others still get to finish what they have in flight."""
        crew = _Crew(seats)

        async def perform(job: Callable[[Strand], Awaitable[None]], strand: Strand) -> None:
            try:
                await job(strand)
            except Halt:
                crew.halted = True
            finally:
                crew.running -= 1
                self._board.wake(crew)
                strand._settle()

        async with asyncio.TaskGroup() as group:
            for job in jobs:
                while crew.seated >= seats or crew.running >= seats + MOST_WAITING_ROUNDS:
                    await self.pause(crew)
                await self.take_seat()
                try:
                    check_halt()
                except Halt:
                    crew.halted = True
                    break
                strand = Strand(self._board, self, crew)
                strand._seated = True
                crew.seated += 1
                crew.running += 1
                group.create_task(perform(job, strand))
            while crew.running:
                await self.pause(crew)
        if crew.halted:
            raise Halt
        await self.take_seat()

    def _standing(self) -> list[tuple["Strand", "_Crew"]]:
        above = self._parent._standing() if self._parent else []
        return [(self, self._crew), *above] if self._crew and not self._seated else above

    def _stir(self) -> None:
        self.busy += 1
        if self._parent:
            self._parent._stir()

    def _settle(self) -> None:
        self.busy -= 1
        if not self.busy and self._crew and self._seated:
            self._seated = False
            self._crew.seated -= 1
            self._board.wake(self._crew)
        if self._parent:
            self._parent._settle()
        elif not self.busy:
            self._board.on_idle()


class _Crew:
    """The strands of one fork."""

    def __init__(self, seats: int) -> None:
        self.seats, self.seated, self.running, self.halted = seats, 0, 0, False


class Switchboard:
    def __init__(self, on_idle: Callable[[], None]) -> None:
        self.on_idle = on_idle
        self.paused: dict[Hashable, dict[asyncio.Future[None], Strand]] = {}

    def wake(self, topic: Hashable) -> None:
        for woken, strand in self.paused.pop(topic, {}).items():
            strand._stir()
            if not woken.done():
                woken.set_result(None)

    def wake_all(self) -> None:
        for topic in list(self.paused):
            self.wake(topic)
