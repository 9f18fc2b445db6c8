"""The kills. The seed fixes the order of victims and the pauses; the machine decides what each is doing then."""

import asyncio
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import TypeVar

import psutil

from benchmarks.chaos.ledger import Ledger
from benchmarks.chaos.processes import extensions_of, is_running, workers_of
from benchmarks.chaos.workload import Agent

T = TypeVar("T")

# A server or a worker takes far longer to start again than an extension does.
MIX = {"extension": 15, "worker": 2, "recovering worker": 1, "server": 2}
"""Of every twenty kills."""
MOST_CALLS_BETWEEN = 20
POLL_SECONDS = 0.02
STALL_SECONDS = 180


def draw_victims(kills: int, random: Random) -> list[str]:
    """A recovering worker is the one that replaces a worker just killed, so it comes straight after one."""
    counts = {kind: max(1, kills * share // sum(MIX.values())) for kind, share in MIX.items()}
    pairs = counts["recovering worker"]
    groups = [["worker", "recovering worker"]] * pairs + [["worker"]] * (counts["worker"] - pairs)
    groups += [["server"]] * counts["server"]
    groups += [["extension"]] * (kills - sum(map(len, groups)))
    random.shuffle(groups)
    return [kind for group in groups for kind in group][:kills]


class Killer:
    def __init__(self, home: Path, ledger: Ledger, agent: Agent, random: Random) -> None:
        self._home, self._ledger, self._agent, self._random = home, ledger, agent, random
        self.kills: Counter[str] = Counter()

    async def kill(self, kind: str) -> None:
        """Raises TimeoutError if no call is made, or no worker comes, for minutes."""
        calls, pause, choice = self._random.randint(1, MOST_CALLS_BETWEEN), self._random.random(), self._random.random()
        if kind == "recovering worker":
            await _until(lambda: workers_of(self._home))
            await asyncio.sleep(pause / 2)
        while True:
            extension = "" if kind == "recovering worker" else await self._after_calls(calls)
            await asyncio.sleep(pause / 10)
            if await self._strike(kind, extension, choice):
                self.kills[kind] += 1
                return

    async def _after_calls(self, calls: int) -> str:
        """Waits for fresh calls to reach the tools, and gives the extension that got the last."""
        start = len(self._ledger.read())
        fresh = await _until(
            lambda: [each for each in self._ledger.read()[start:] if each["event"] == "call"][calls - 1 :]
        )
        return str(fresh[-1]["extension"])

    async def _strike(self, kind: str, extension: str, choice: float) -> bool:
        if kind == "server":
            await self._agent.replace_server(int(choice * len(self._agent.hosts)))
            return True
        victims = extensions_of(self._home, extension) if kind == "extension" else workers_of(self._home)
        if not victims:
            return False
        try:
            victims[0].kill()
        except psutil.NoSuchProcess:
            return False
        await _until(lambda: not is_running(victims[0]))
        return True


async def _until(condition: Callable[[], T]) -> T:
    async with asyncio.timeout(STALL_SECONDS):
        while not (found := condition()):
            await asyncio.sleep(POLL_SECONDS)
    return found
