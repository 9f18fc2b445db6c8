"""`callsPerMinute`: an extension's calls are kept evenly apart, which no way of counting a minute can fault."""

import asyncio
from collections import defaultdict

from paws.state.pacing import take_turn
from paws.state.state_manager import Store


class Pacer:
    """Owns this process's queue for each extension. Only the head of a queue asks the store, which all share."""

    def __init__(self, store: Store) -> None:
        self._db = store.db
        self._queues: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def wait_for_turn(self, extension: str, gap: float) -> None:
        async with self._queues[extension]:
            while seconds := await self._db.call(take_turn, extension, gap):
                await asyncio.sleep(seconds)
