"""PAWS on a port: Streamable HTTP, SSE and the page, with one engine in this process behind them all."""

import errno
import hmac
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from mcp.server import Server
from mcp.server.sse import SseServerTransport
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from paws.fronts.mcp.context import Door
from paws.fronts.mcp.server import build_server
from paws.fronts.web.app import page_app
from paws.fronts.web.guard import Guard
from paws.fronts.web.listening import answering
from paws.service.core import Service
from paws_schemas.errors import UsageError

_MESSAGES = "/messages"


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host.strip("[]"), port), family=family)
    except (OSError, UnicodeError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            hint = "PAWS may be serving there already. Stop that program, or choose another --port."
            raise UsageError("port_in_use", f"Port {port} on {host} is in use.", hint) from error
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        hint = "Give an address of this machine as --host, and a --port above 1023."
        raise UsageError("port_unavailable", f"PAWS cannot listen on {host}, port {port}: {cause}.", hint) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@asynccontextmanager
async def serving(service: Service, listener: socket.socket, host: str, token: str) -> AsyncIterator[None]:
    async with Door(service) as door:
        server = build_server(door)
        # With no settings the SDK checks neither Host nor Origin. Guard does, for the page as well.
        manager = StreamableHTTPSessionManager(app=server)
        app = Guard(_routes(server, manager, page_app(door.service), token), host)
        async with manager.run(), answering(app, listener):
            yield


def _routes(server: Server[Any], manager: StreamableHTTPSessionManager, page: ASGIApp, token: str) -> ASGIApp:
    sse = SseServerTransport(f"{_MESSAGES}/")

    async def stream(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] != "GET":
            await PlainTextResponse("This is SSE. Streamable HTTP is at /mcp.", 405, {"Allow": "GET"})(
                scope, receive, send
            )
            return
        async with sse.connect_sse(scope, receive, send) as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    routes: dict[str, ASGIApp] = {"/mcp": manager.handle_request, "/sse": stream, _MESSAGES: sse.handle_post_message}
    advice = "Send the header `Authorization: Bearer TOKEN`. On the server, `paws token` prints the token."
    refusal = PlainTextResponse(advice, 401, {"WWW-Authenticate": 'Bearer realm="paws"'})

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        route = routes.get(scope["path"].rstrip("/"))
        # The page has a token of its own: whoever holds this one must not be able to answer as a person.
        await (page if route is None else route if _shows(scope, token) else refusal)(scope, receive, send)

    return app


def _shows(scope: Scope, token: str) -> bool:
    scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), token.encode())
