"""Moving several files at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

T = TypeVar("T")

AT_A_TIME = 4


async def for_each(items: Iterable[T], move: Callable[[T], Awaitable[None]]) -> None:
    """Raises the first error as it is, once the other transfers have stopped."""
    left = iter(items)

    async def work() -> None:
        for item in left:
            await move(item)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(AT_A_TIME):
                group.create_task(work())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
