"""A real `paws daemon` process, on a free loopback port."""

import asyncio
import os
import re
from contextlib import suppress
from pathlib import Path

from benchmarks.chaos.host import PAWS


class DaemonProcess:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._process: asyncio.subprocess.Process | None = None
        self.address = ""

    async def start(self) -> None:
        env = {**os.environ, "PAWS_HOME": str(self._home)}
        process = self._process = await asyncio.create_subprocess_exec(
            *PAWS, "daemon", "--port", "0", env=env, stderr=asyncio.subprocess.PIPE
        )
        assert process.stderr
        greeting = (await process.stderr.readline()).decode()
        if not (found := re.search(r"http://127\.0\.0\.1:\d+", greeting)):
            raise RuntimeError(f"The daemon did not start: {greeting}")
        self.address = found[0]

    async def stop(self, *, kill: bool = False) -> None:
        self.address = ""  # its port may soon be another program's
        if process := self._process:
            with suppress(ProcessLookupError):
                process.kill() if kill else process.terminate()
            await process.communicate()
