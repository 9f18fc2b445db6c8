"""Whether a daemon is looking after this home, and where it listens. The one in charge holds an OS lock."""

from contextlib import suppress
from pathlib import Path

from paws.config.home import Home
from paws.runtime.ownership import is_held


def daemon_lock(home: Home) -> Path:
    return home.locks / "daemon.lock"


def address_file(home: Home) -> Path:
    return home.locks / "daemon.address"


def has_daemon(home: Home) -> bool:
    return is_held(daemon_lock(home))


def daemon_address(home: Home) -> str | None:
    with suppress(OSError):
        if has_daemon(home):
            return address_file(home).read_text(encoding="utf-8")
    return None
