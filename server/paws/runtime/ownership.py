"""Who is alive. A process that owns runs holds one OS lock, which the system drops the moment that it dies."""

import os
import secrets
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from paws.state.home import Home
from paws_schemas.errors import StoreError

if TYPE_CHECKING:
    import psutil

LEFTOVER_EXIT_SECONDS = 5
START_TIME_TOLERANCE_SECONDS = 2  # the system reports start times against a clock that may since have been set


class Owner:
    def __init__(self, home: Home) -> None:
        self.token = f"{os.getpid()}-{secrets.token_hex(4)}"
        self._home = home
        self._lock = FileLock(_lock_file(home, self.token), thread_local=False)
        try:
            self._lock.acquire()
        except OSError as error:
            message = f"PAWS cannot write to {home.locks}: {error.strerror}."
            raise StoreError("home_unusable", message, "Make that folder writable, and free some space.") from error

    def note_child(self, pid: int) -> None:
        """So that whoever takes over from this process can end what it left running."""
        import psutil

        with (
            suppress(psutil.Error, OSError),
            _children_file(self._home, self.token).open("a", encoding="ascii") as file,
        ):
            file.write(f"{pid} {psutil.Process(pid).create_time()}\n")

    def close(self) -> None:
        self._lock.release()
        _forget(self._home, self.token)


def is_held(path: Path) -> bool:
    if not path.exists():
        return False
    try:
        with FileLock(path, timeout=0):
            return False
    except Timeout:
        return True
    except OSError:
        return False


def is_alive(home: Home, token: str | None) -> bool:
    return token is not None and is_held(_lock_file(home, token))


def bury(home: Home, token: str) -> None:
    """End the extensions that a dead owner left, so that none is still acting when its call is looked at again."""
    import psutil

    try:
        lines = _children_file(home, token).read_text(encoding="ascii").split("\n")[:-1]
    except OSError:
        lines = []
    started = {int(pid): float(when) for pid, when in map(str.split, lines) if float(when) >= psutil.boot_time()}
    leftovers = set()
    for process in psutil.process_iter() if started else ():
        with suppress(psutil.Error, OSError):
            # Each extension leads a session of its own, which its children stay in after it has gone.
            leader = process.pid if sys.platform == "win32" else os.getsid(process.pid)
            if leader in started and _is_the_same_or_gone(leader, started[leader]):
                leftovers |= {process, *process.children(recursive=True)}
    for process in leftovers:
        with suppress(psutil.Error):
            process.kill()
    _await_exit(leftovers)
    _forget(home, token)


def bury_the_dead(home: Home) -> None:
    for path in home.locks.glob("owner-*.children"):
        if not is_alive(home, token := path.stem.removeprefix("owner-")):
            bury(home, token)


def _is_the_same_or_gone(pid: int, started: float) -> bool:
    import psutil

    try:
        return abs(psutil.Process(pid).create_time() - started) <= START_TIME_TOLERANCE_SECONDS
    except psutil.NoSuchProcess:
        return True


def _await_exit(processes: "set[psutil.Process]") -> None:
    """An orphan stays a zombie where nothing reaps it, as in many containers, and a zombie does nothing."""
    import psutil

    deadline = time.monotonic() + LEFTOVER_EXIT_SECONDS
    for process in processes:
        with suppress(psutil.Error):
            while process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                time.sleep(0.01)


def _forget(home: Home, token: str) -> None:
    for path in (_children_file(home, token), _lock_file(home, token)):
        with suppress(OSError):
            path.unlink()


def _lock_file(home: Home, token: str) -> Path:
    return home.locks / f"owner-{token}.lock"


def _children_file(home: Home, token: str) -> Path:
    return home.locks / f"owner-{token}.children"
