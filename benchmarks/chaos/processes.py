"""Finding the processes of one PAWS_HOME, and no others."""

from contextlib import suppress
from pathlib import Path

import psutil


def workers_of(home: Path) -> list[psutil.Process]:
    """Each is named by its lock in that home, and must be a worker that was given that home."""
    found = []
    for lock in (home / "locks").glob("owner-*.lock"):
        with suppress(psutil.Error):
            process = psutil.Process(int(lock.name.split("-")[1]))
            if "paws.runtime.worker" in process.cmdline() and process.environ().get("PAWS_HOME") == str(home):
                found.append(process)
    return found


def extensions_of(home: Path, name: str) -> list[psutil.Process]:
    """The servers themselves, not the sandboxes around them."""
    found = []
    for worker in workers_of(home):
        with suppress(psutil.Error):
            for child in worker.children(recursive=True):
                if child.cmdline()[-1:] == [name] and child.name() != "bwrap":
                    found.append(child)
    return found


def is_running(process: psutil.Process) -> bool:
    """A zombie is not, once the last of its threads has gone too."""
    try:
        return process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    except psutil.Error:
        return False
