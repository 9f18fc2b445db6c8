"""Starting the background worker, which outlives the server that hands it runs."""

import asyncio
import os
import subprocess
import sys
import time
from pathlib import Path

from paws.runtime.ownership import is_held
from paws.state.home import Home
from paws_schemas.errors import StoreError

START_SECONDS = 5  # for a worker that was started to take its lock, before another is tried
LARGEST_LOG_BYTES = 1_000_000


def pool_lock(home: Home, pool: str) -> Path:
    return home.locks / f"worker-{pool}.lock"


class Dispatcher:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._starting_until: dict[str, float] = {}

    def has_worker(self, pool: str) -> bool:
        if held := is_held(pool_lock(self._home, pool)):
            self._starting_until.pop(pool, None)
        return held

    async def ensure_worker(self, pool: str) -> None:
        """Call this after giving the pool its work: a worker that is leaving looks for work once more."""
        if not self.has_worker(pool) and time.monotonic() >= self._starting_until.get(pool, 0):
            self._starting_until[pool] = time.monotonic() + START_SECONDS
            try:
                await asyncio.to_thread(_spawn, self._home, pool)
            except OSError as error:
                message = f"The background worker could not be started: {error}."
                raise StoreError("worker_failed", message, "`paws resume` runs a run in the foreground.") from error


def _spawn(home: Home, pool: str) -> None:
    command = [sys.executable, "-P", "-m", "paws.runtime.worker", pool]
    env = {**os.environ, "PAWS_HOME": str(home.root)}
    log = home.logs / "worker.log"
    mode = "wb" if log.exists() and log.stat().st_size > LARGEST_LOG_BYTES else "ab"
    with log.open(mode) as output:

        def start(flags: int = 0) -> subprocess.Popen[bytes]:
            return subprocess.Popen(
                command,
                env=env,
                cwd=home.root,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                creationflags=flags,
            )

        if sys.platform == "win32":
            detached = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
            try:
                start(detached | subprocess.CREATE_BREAKAWAY_FROM_JOB)
            except OSError:  # the host's job does not let its members go
                start(detached)
        else:
            start().wait()  # only for its fork
