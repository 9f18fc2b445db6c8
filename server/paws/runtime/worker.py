"""The background worker: `python -m paws.runtime.worker POOL`. It runs its pool's runs, and leaves when idle."""

import os
import sys

if __name__ == "__main__" and sys.platform != "win32" and os.fork():
    # An orphan is in no host's process tree, so a host that ends its tree on quitting does not end this.
    os._exit(0)

import asyncio
import logging
import signal
import time
from contextlib import suppress

from filelock import FileLock, Timeout

from paws.runtime.dispatch import pool_lock
from paws.state.home import Home
from paws.state.state_manager import Store
from paws.state.tables import RunRow, select_runs
from paws_schemas.errors import PawsError

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.05
LINGER_SECONDS = 3  # an answer often follows its question at once, and starting again takes longer than this wait
LOCK_SECONDS = 0.5  # for a server that is only looking at whether the lock is held


async def work(home: Home, pool: str) -> None:
    lock = FileLock(pool_lock(home, pool), timeout=LOCK_SECONDS)
    lock.acquire()
    from paws.runtime.wiring import make_runner

    store = await Store.open(home)
    runner = make_runner(store, pool)

    async def unowned() -> list[RunRow]:
        return await store.db.call(select_runs, "due AND pool = ? AND owner IS NOT ?", pool, runner.owner.token)

    try:
        last_work = time.monotonic()
        while home.database.exists():
            for run in await unowned():
                await runner.adopt(run)
            if not runner.idle:
                last_work = time.monotonic()
            elif time.monotonic() - last_work > LINGER_SECONDS:
                lock.release()
                if not any(run.owner is None for run in await unowned()):
                    return
                lock.acquire()
            await asyncio.sleep(POLL_SECONDS)
    finally:
        await runner.close()
        await store.close()


async def _work_until_told_to_stop(home: Home, pool: str) -> None:
    task = asyncio.current_task()
    if task and sys.platform != "win32":
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    try:
        with suppress(Timeout, asyncio.CancelledError):
            await work(home, pool)
    except PawsError as error:
        logger.error("The worker cannot go on: %s", error)


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s worker %(process)d: %(message)s")
    asyncio.run(_work_until_told_to_stop(Home.locate(), sys.argv[1]))
