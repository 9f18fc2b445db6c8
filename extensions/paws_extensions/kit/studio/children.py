"""Heavy work runs in a child process: cancelling a call ends it at once, and its memory goes with it."""

import os
import subprocess
from collections.abc import AsyncIterable, Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import anyio
from anyio.abc import ByteSendStream
from anyio.lowlevel import RunVar
from anyio.streams.text import TextReceiveStream

from paws_extensions.kit.serving import places

COMPLAINT_BYTES = 4000

_slots: RunVar[anyio.Semaphore] = RunVar("child_slots")


@dataclass(frozen=True)
class Ending:
    status: int
    complaint: str
    """The end of what the child wrote to stderr."""


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """In the workspace, since a sandbox may keep its temporary folder in memory."""
    workspace = places().workspace
    workspace.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".work-", dir=workspace) as folder:
        yield Path(folder)


async def run_child(
    command: Sequence[str],
    folder: Path,
    *,
    feed: AsyncIterable[bytes] | None = None,
    on_line: Callable[[str], Awaitable[None]] | None = None,
) -> Ending:
    """Waits for a free core first, so that a wide parallel loop cannot exhaust the machine's memory."""
    if _slots.get(None) is None:
        _slots.set(anyio.Semaphore(max(2, os.cpu_count() or 2)))
    async with _slots.get():
        with TemporaryFile(dir=folder) as errors:
            stdin = subprocess.PIPE if feed else subprocess.DEVNULL
            child = await anyio.open_process(command, cwd=folder, stdin=stdin, stderr=errors)
            try:
                async with anyio.create_task_group() as tasks:
                    if feed and child.stdin:
                        tasks.start_soon(_pour, feed, child.stdin)
                    assert child.stdout
                    unfinished = ""
                    async for text in TextReceiveStream(child.stdout, errors="replace"):
                        *lines, unfinished = (unfinished + text).split("\n")
                        if on_line:
                            for line in lines:
                                await on_line(line.strip())
                status = await child.wait()
            finally:
                with anyio.CancelScope(shield=True):
                    if child.returncode is None:
                        with suppress(ProcessLookupError):
                            child.kill()
                    await child.aclose()
            errors.seek(max(0, errors.seek(0, os.SEEK_END) - COMPLAINT_BYTES))
            return Ending(status, errors.read().decode("utf-8", "replace").strip())


async def _pour(feed: AsyncIterable[bytes], pipe: ByteSendStream) -> None:
    # A child that stops reading has failed, and its own words say why.
    with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError, ConnectionError):
        async for chunk in feed:
            await pipe.send(chunk)
        await pipe.aclose()
