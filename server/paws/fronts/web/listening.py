"""Serving an ASGI app for as long as a block lasts, inside an event loop that has other work."""

import asyncio
import errno
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext, suppress

import uvicorn
from starlette.types import ASGIApp

from paws_schemas.errors import UsageError

CLOSING_SECONDS = 1  # for requests in flight; a stream never ends by itself


def listen(host: str, port: int, instead: str = "Stop that program, or choose another --port.") -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host.strip("[]"), port), family=family)
    except (OSError, UnicodeError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            hint = f"PAWS may be serving there already. {instead}"
            raise UsageError("port_in_use", f"Port {port} on {host} is in use.", hint) from error
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        hint = "Give an address of this machine as --host, and a --port above 1023."
        raise UsageError("port_unavailable", f"PAWS cannot listen on {host}, port {port}: {cause}.", hint) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def listen_on_loopback(port: int | None, usual: int) -> socket.socket:
    with suppress(UsageError):
        if port is None:
            return listen("127.0.0.1", usual)
    return listen("127.0.0.1", port or 0, "Leave out --port, and a free one is chosen.")


@asynccontextmanager
async def answering(app: ASGIApp, listener: socket.socket) -> AsyncIterator[None]:
    config = uvicorn.Config(
        app,
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=CLOSING_SECONDS,
    )
    server = uvicorn.Server(config)
    server.capture_signals = nullcontext  # type: ignore[assignment]  # the caller handles them
    running = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        # It would report each stream that it has to cut as a fault.
        logging.getLogger("uvicorn.error").setLevel(logging.CRITICAL)
        await running
