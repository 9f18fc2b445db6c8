"""Running a plan's branches side by side, and knowing when none of them can go on.

A fiber is one thread of the plan: its main line, a parallel branch or a round. It is busy unless it has paused for an
answer or for other fibers. `busy` counts the busy fibers at or under each one. Waking a fiber raises the count at
once, so the root reads zero only when the whole run waits for a person.
"""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Iterable

# Past this many rounds that wait on questions a loop starts no more, so one broken server does not ask 10,000 times.
MOST_WAITING_ROUNDS = 100


class Halt(Exception):
    """Unwinds a fiber because its plan is stopping, being revised, or being put aside."""


class Fiber:
    def __init__(self, scheduler: "Scheduler", parent: "Fiber | None" = None, group: "_Group | None" = None) -> None:
        self._scheduler, self._parent, self._group = scheduler, parent, group
        self._has_permit = False
        self.busy = 0
        self._mark_busy()

    async def pause(self, topic: Hashable) -> None:
        """Sleep until `topic` or everybody is woken. The caller looks again at what it waits for."""
        woken = asyncio.get_running_loop().create_future()
        self._scheduler.paused.setdefault(topic, {})[woken] = self
        self._mark_idle()
        try:
            await woken
        finally:
            if self._scheduler.paused.get(topic, {}).pop(woken, None):
                self._mark_busy()

    async def acquire_permit(self) -> None:
        """A round gives up its AT A TIME permit while it waits. This takes one again, in each enclosing loop."""
        while full := next((group for fiber, group in self._without_permit() if group.in_use >= group.permits), None):
            await self.pause(full)
        for fiber, group in self._without_permit():
            fiber._has_permit = True
            group.in_use += 1

    async def fork(
        self, jobs: Iterable[Callable[["Fiber"], Awaitable[None]]], permits: int, check_halt: Callable[[], None]
    ) -> None:
        """Run the jobs, `permits` at a time. If one halts, the others still get to finish what they have in flight."""
        group = _Group(permits)

        async def perform(job: Callable[[Fiber], Awaitable[None]], fiber: Fiber) -> None:
            try:
                await job(fiber)
            except Halt:
                group.halted = True
            finally:
                group.running -= 1
                self._scheduler.wake(group)
                fiber._mark_idle()

        async with asyncio.TaskGroup() as tasks:
            for job in jobs:
                while group.in_use >= permits or group.running >= permits + MOST_WAITING_ROUNDS:
                    await self.pause(group)
                await self.acquire_permit()
                try:
                    check_halt()
                except Halt:
                    group.halted = True
                    break
                fiber = Fiber(self._scheduler, self, group)
                fiber._has_permit = True
                group.in_use += 1
                group.running += 1
                tasks.create_task(perform(job, fiber))
            while group.running:
                await self.pause(group)
        if group.halted:
            raise Halt
        await self.acquire_permit()

    def _without_permit(self) -> list[tuple["Fiber", "_Group"]]:
        above = self._parent._without_permit() if self._parent else []
        return [(self, self._group), *above] if self._group and not self._has_permit else above

    def _mark_busy(self) -> None:
        self.busy += 1
        if self._parent:
            self._parent._mark_busy()

    def _mark_idle(self) -> None:
        self.busy -= 1
        if not self.busy and self._group and self._has_permit:
            self._has_permit = False
            self._group.in_use -= 1
            self._scheduler.wake(self._group)
        if self._parent:
            self._parent._mark_idle()
        elif not self.busy:
            self._scheduler.on_idle()


class _Group:
    """The fibers of one fork."""

    def __init__(self, permits: int) -> None:
        self.permits, self.in_use, self.running, self.halted = permits, 0, 0, False


class Scheduler:
    """The paused fibers of a run, by what they wait for."""

    def __init__(self, on_idle: Callable[[], None]) -> None:
        self.on_idle = on_idle
        self.paused: dict[Hashable, dict[asyncio.Future[None], Fiber]] = {}

    def wake(self, topic: Hashable) -> None:
        for woken, fiber in self.paused.pop(topic, {}).items():
            fiber._mark_busy()
            if not woken.done():
                woken.set_result(None)

    def wake_all(self) -> None:
        for topic in list(self.paused):
            self.wake(topic)
