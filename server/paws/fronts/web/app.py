"""The page as an ASGI app: nothing without its token, and the same strict headers on every reply."""

import base64
import hashlib
import re
from collections.abc import Awaitable, Callable
from functools import cache
from typing import TYPE_CHECKING

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from paws.fronts.web.assets import self_contained
from paws.service import Home
from paws.service.page_access import matches, page_token, redeem, viewing_cookie
from paws_schemas.errors import PawsError

if TYPE_CHECKING:
    from paws.service.core import Service

COOKIE_SECONDS = 30 * 24 * 3600
_NOTHING_ELSE = "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_HEADERS = {
    "content-security-policy": f"{_NOTHING_ELSE}; script-src 'self'; style-src 'self'; img-src 'self'; "
    "media-src 'self'; frame-src 'self'; connect-src 'self'; require-trusted-types-for 'script'",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}


def page_app(get_service: Callable[[], Awaitable["Service"]]) -> ASGIApp:
    """Put it behind `Guard`, and not behind PAWS_TOKEN."""

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["type"] != "http":
            return
        from paws.fronts.web.routes import ROUTER, error_reply

        try:
            service = await get_service()
            if reply := _authenticate(Request(scope), service.home):
                await reply(scope, receive, send_with_headers)
            else:
                await ROUTER({**scope, "paws.service": service}, receive, send_with_headers)
        except PawsError as error:
            await error_reply(error)(scope, receive, send_with_headers)

    return app


def _authenticate(request: Request, home: Home) -> Response | None:
    """The reply to a login, or to a request without the token. None lets the request through."""
    token, path = page_token(home), request.scope["path"]
    name, value = viewing_cookie(token)
    given = request.headers.get("authorization", "").removeprefix("Bearer ")
    if (request.method, path) == ("POST", "/api/session") and (matches(given, token) or redeem(home, given)):
        reply = JSONResponse({"token": token})
        secure = request.scope["scheme"] == "https"
        reply.set_cookie(name, value, max_age=COOKIE_SECONDS, httponly=True, samesite="strict", secure=secure)
        return reply
    if matches(given, token) or (request.method in ("GET", "HEAD") and matches(request.cookies.get(name, ""), value)):
        return None
    if path == "/":
        return HTMLResponse(self_contained("locked.html"), 401, {"content-security-policy": _policy_when_locked()})
    message = "This needs the page's own token. Run `paws ui`, and open the address that it prints."
    return JSONResponse({"error": {"code": "page_token_needed", "message": message}}, 401)


@cache
def _policy_when_locked() -> str:
    def hashes(tag: str) -> str:
        blocks = re.findall(f"<{tag}[^>]*>(.*?)</{tag}>", self_contained("locked.html"), re.DOTALL)
        return " ".join(f"'sha256-{base64.b64encode(hashlib.sha256(b.encode()).digest()).decode()}'" for b in blocks)

    return f"{_NOTHING_ELSE}; script-src {hashes('script')}; style-src {hashes('style')}; connect-src 'self'"
