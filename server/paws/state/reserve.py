"""Room set aside for `paws prune`. On a full disk SQLite cannot even open the store, let alone delete from it."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from paws.config.home import Home
from paws_schemas.errors import StoreError

T = TypeVar("T")

RESERVE_BYTES = 256 * 1024


def set_aside(home: Home) -> None:
    with suppress(OSError):
        home.reserve.write_bytes(os.urandom(RESERVE_BYTES))  # zeros would be compressed away


def with_room(home: Home, work: Callable[[], T]) -> T:
    """If `work` cannot write to the store, do it again with the reserve's room."""
    try:
        return work()
    except StoreError as error:
        if error.code != "store_unwritable":
            raise
    with suppress(OSError):
        home.reserve.unlink()
    try:
        return work()
    finally:
        set_aside(home)
