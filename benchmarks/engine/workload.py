"""What is asked of every contender, and how one is timed."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

ECHO_SERVER = str(Path(__file__).with_name("echo_server.py"))
STEPS = 1000
RUNS, STEPS_A_RUN = 100, 10
STORED_BYTES = 1000

Step = Callable[[int], Awaitable[str]]
Workflow = Callable[[int], Awaitable[object]]
"""Runs that many steps, one after another, as one durable run."""
Contender = Callable[[Path, str], AbstractAsyncContextManager[Workflow]]
"""Takes an empty folder and the scenario."""


def output(scenario: str, number: int) -> str:
    """What a step that does no work gives."""
    return f"step {number}".ljust(STORED_BYTES if scenario == "disk" else 0, "x")


@asynccontextmanager
async def step_for(scenario: str) -> AsyncIterator[Step]:
    async def nothing(number: int) -> str:
        return output(scenario, number)

    if scenario != "mcp":
        yield nothing
        return
    from mcp import Client, StdioServerParameters

    async with Client(StdioServerParameters(command=sys.executable, args=[ECHO_SERVER])) as client:

        async def call(number: int) -> str:
            result = await client.call_tool("echo", {"text": f"step {number}"})
            return str(result.structured_content["result"])

        yield call


async def measure(contender: Contender, folder: Path, scenario: str) -> float:
    """Milliseconds a step, after a warm-up; for `disk`, the megabytes left in the folder."""
    async with contender(folder, scenario) as workflow:
        if scenario != "disk":
            await workflow(STEPS_A_RUN)
        start = time.perf_counter()
        if scenario == "concurrent":
            await asyncio.gather(*(workflow(STEPS_A_RUN) for _ in range(RUNS)))
        else:
            await workflow(STEPS)
        seconds = time.perf_counter() - start
    if scenario == "disk":
        return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6
    return seconds * 1000 / (RUNS * STEPS_A_RUN if scenario == "concurrent" else STEPS)


def run_to_end(work: Callable[..., Coroutine[Any, Any, T]], *arguments: Any) -> T:
    return asyncio.run(work(*arguments))
