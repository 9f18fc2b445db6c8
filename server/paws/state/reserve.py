"""Room set aside for `paws prune`. On a full disk SQLite cannot even open the store, let alone delete from it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from paws.state.home import Home

RESERVE_BYTES = 256 * 1024


def set_aside(home: Home) -> None:
    with suppress(OSError):
        home.reserve.write_bytes(os.urandom(RESERVE_BYTES))  # zeros would be compressed away


@contextmanager
def reserve_in_use(home: Home) -> Iterator[None]:
    with suppress(OSError):
        home.reserve.unlink()
    try:
        yield
    finally:
        set_aside(home)
