"""Serving the page alone, on loopback: for `paws ui`, and detached when PAWS opens it by itself."""

import asyncio
import logging
import os
import socket
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

from filelock import FileLock, Timeout
from starlette.types import Receive, Scope, Send

from paws.config.home import Home
from paws.fronts.web.app import page_app
from paws.fronts.web.guard import Guard
from paws.fronts.web.listening import answering
from paws.fronts.web.opening import address_file, page_lock
from paws.security.private_files import write_private
from paws.service.core import Service
from paws_schemas.errors import UsageError

USUAL_PORT = 7297
IDLE_SECONDS = 1800  # with no request; a tab on an unfinished run keeps asking
IDLE_CHECK_SECONDS = 1
LOCK_SECONDS = 0.3  # for a process that is only looking at the lock to let go


@dataclass
class ServedPage:
    base: str
    last_request: float = field(default_factory=time.monotonic)


@asynccontextmanager
async def serve_page(service: Service, port: int | None = None) -> AsyncIterator[ServedPage]:
    async def get_service() -> Service:
        return service

    async def noting_use(scope: Scope, receive: Receive, send: Send) -> None:
        served.last_request = time.monotonic()
        await app(scope, receive, send)

    app = Guard(page_app(get_service))
    with _listen(port) as listener:
        served = ServedPage(f"http://127.0.0.1:{listener.getsockname()[1]}")
        async with answering(noting_use, listener):
            yield served


@asynccontextmanager
async def announced(home: Home, base: str) -> AsyncIterator[bool]:
    """Let `open_page` find this page. False if it finds another already."""
    lock = FileLock(page_lock(home), thread_local=False)
    with suppress(Timeout):
        await asyncio.to_thread(lock.acquire, LOCK_SECONDS)
    if not lock.is_locked:
        yield False
        return
    try:
        write_private(address_file(home), f"{os.getpid()} {base}".encode())
        yield True
    finally:
        address_file(home).unlink(missing_ok=True)
        lock.release()


async def serve_until_idle(idle_seconds: float = IDLE_SECONDS) -> None:
    async with (
        Service.open(background=True) as service,
        serve_page(service) as page,
        announced(service.home, page.base) as is_the_one,
    ):
        while is_the_one and service.home.database.exists() and time.monotonic() - page.last_request < idle_seconds:
            await asyncio.sleep(min(IDLE_CHECK_SECONDS, idle_seconds))


def _listen(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        cause = os.strerror(error.errno) if error.errno else error
        message = f"The page cannot listen on port {port}: {cause}."
        raise UsageError("port_unavailable", message, "Leave out --port, and a free one is chosen.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


if __name__ == "__main__":
    # The starter waits only for this parent, and so leaves no zombie.
    if sys.platform != "win32" and os.fork():
        os._exit(0)
    logging.basicConfig(format="%(asctime)s page %(process)d: %(message)s")
    asyncio.run(serve_until_idle())
