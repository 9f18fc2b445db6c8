"""Keeping the machine from idle sleep while calls are under way. A call itself only changes two numbers."""

import asyncio
import logging
import threading

logger = logging.getLogger(__name__)

LOOK_SECONDS = 15.0  # no system goes to sleep after less idleness than this


class KeepAwake:
    """Enter it for each call. It may be entered many times at once."""

    def __init__(self) -> None:
        self._under_way = 0
        self._called = False
        self._next_look: asyncio.TimerHandle | None = None
        self._release: threading.Event | None = None

    def __enter__(self) -> None:
        self._under_way += 1
        self._called = self._next_look is not None
        self._next_look = self._next_look or asyncio.get_running_loop().call_later(LOOK_SECONDS, self._look)

    def __exit__(self, *_: object) -> None:
        self._under_way -= 1

    def close(self) -> None:
        if self._next_look:
            self._next_look.cancel()
        if self._release:
            self._release.set()
        self._next_look = self._release = None

    def _look(self) -> None:
        if not (self._under_way or self._called):
            self.close()
            return
        self._called = False
        self._next_look = asyncio.get_running_loop().call_later(LOOK_SECONDS, self._look)
        if not self._release:
            self._release = threading.Event()
            threading.Thread(target=_hold, args=(self._release,), daemon=True).start()


def _hold(release: threading.Event) -> None:
    """In a thread, since asking the system can block. Where the system has no such thing, nothing happens."""
    from wakepy import keep

    try:
        with keep.running(on_fail="pass"):
            release.wait()
    except Exception as error:
        logger.warning("The machine could not be kept awake: %s", error)
