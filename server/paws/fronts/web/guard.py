"""Refusing requests that another site makes through the user's browser."""

import os
import socket
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from paws_common.links import as_address, is_loopback

ALLOWED_HOSTS_VARIABLE = "PAWS_ALLOWED_HOSTS"


class Guard:
    """`Host` must name this server, and `Origin`, where there is one, must be this server too.

    A site that points its own name at this machine (DNS rebinding) still sends that name as `Host`. So beyond
    loopback any numeric address will do, but only known names. Ports are not compared with the one bound, since
    containers and tunnels change them.
    """

    def __init__(self, app: ASGIApp, host: str = "127.0.0.1") -> None:
        self._app, self._local = app, is_loopback(host)
        listed = os.environ.get(ALLOWED_HOSTS_VARIABLE, "").split(",")
        self._listed = {name for each in listed if (name := _name_in(each.strip().rpartition("//")[2]))}
        machine = socket.gethostname().lower()
        self._own = set() if self._local else {host.lower(), machine, f"{machine.partition('.')[0]}.local"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            await send({"type": "websocket.close"})
            return
        refusal = self._refusal(Headers(scope=scope)) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> PlainTextResponse | None:
        hosts = headers.getlist("host")
        if len(hosts) != 1 or not self._knows(_name_in(hosts[0])):
            advice = f"PAWS does not answer to this host name. To allow it, add it to {ALLOWED_HOSTS_VARIABLE}."
            return PlainTextResponse(advice, 421)
        for origin in headers.getlist("origin"):
            scheme, _, place = origin.lower().partition("://")
            if scheme not in ("http", "https") or (place != hosts[0].lower() and _name_in(place) not in self._listed):
                return PlainTextResponse("PAWS does not take requests from other sites.", 403)
        return None

    def _knows(self, name: str) -> bool:
        if name in self._listed or name in self._own or is_loopback(name):
            return True
        return not self._local and as_address(name) is not None


def _name_in(place: str) -> str:
    """The name in `name:port`, or nothing if that is malformed."""
    try:
        return "" if "@" in place else urlsplit(f"//{place}").hostname or ""
    except ValueError:
        return ""
