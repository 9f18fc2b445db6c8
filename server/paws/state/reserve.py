"""Room set aside for `paws prune`. On a full disk SQLite cannot even open the store, let alone delete from it."""

import os
from contextlib import suppress

from paws.config.home import Home

RESERVE_BYTES = 256 * 1024


def set_aside(home: Home) -> None:
    with suppress(OSError):
        home.reserve.write_bytes(os.urandom(RESERVE_BYTES))  # zeros would be compressed away
