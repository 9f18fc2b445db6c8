"""The executor's clock port."""

import asyncio
import time

LONGEST_NAP_SECONDS = 30  # the event loop's own clock stands still while a laptop sleeps


class WallClock:
    def now(self) -> float:
        return time.time()

    async def sleep_until(self, moment: float) -> None:
        while (left := moment - time.time()) > 0:
            await asyncio.sleep(min(left, LONGEST_NAP_SECONDS))
