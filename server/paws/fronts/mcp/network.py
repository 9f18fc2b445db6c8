"""PAWS on a port: Streamable HTTP, SSE, webhooks and the page, with one engine in this process behind them all."""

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

from paws.fronts.mcp.context import ServerContext
from paws.fronts.mcp.server import build_server
from paws.fronts.web.app import page_app
from paws.fronts.web.guard import Guard
from paws.fronts.web.hooks import hooks_app
from paws.fronts.web.listening import answering
from paws.service.core import Service

_MESSAGES = "/messages"


@asynccontextmanager
async def serving(service: Service, listener: socket.socket, host: str, token: str) -> AsyncIterator[None]:
    async with ServerContext(service) as context:
        server = build_server(context)
        # With no settings the SDK checks neither Host nor Origin. Guard does, for the page as well.
        manager = StreamableHTTPSessionManager(app=server)
        app = Guard(_routes(server, manager, hooks_app(service, page_app(context.service)), token), host)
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
