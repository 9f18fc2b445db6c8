"""Serving the page alone, on loopback: for `paws ui`, and detached when PAWS opens it by itself."""

import asyncio
import logging
import os
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from starlette.types import Receive, Scope, Send

from paws.fronts.web.app import page_app
from paws.fronts.web.guard import Guard
from paws.fronts.web.listening import answering, listen_on_loopback
from paws.service.core import Service
from paws.service.page_opening import announced

USUAL_PORT = 7297
IDLE_SECONDS = 1800  # with no request; a tab on an unfinished run keeps asking
IDLE_CHECK_SECONDS = 1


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
    with listen_on_loopback(port, USUAL_PORT) as listener:
        served = ServedPage(f"http://127.0.0.1:{listener.getsockname()[1]}")
        async with answering(noting_use, listener):
            yield served


async def serve_until_idle(idle_seconds: float = IDLE_SECONDS) -> None:
    async with (
        Service.open(background=True) as service,
        serve_page(service) as page,
        announced(service.home, page.base) as is_the_one,
    ):
        while is_the_one and service.home.database.exists() and time.monotonic() - page.last_request < idle_seconds:
            await asyncio.sleep(min(IDLE_CHECK_SECONDS, idle_seconds))


if __name__ == "__main__":
    # The starter waits only for this parent, and so leaves no zombie.
    if sys.platform != "win32" and os.fork():
        os._exit(0)
    logging.basicConfig(format="%(asctime)s page %(process)d: %(message)s")
    asyncio.run(serve_until_idle())
