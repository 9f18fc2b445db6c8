"""A small HTTP server on a free loopback port, for stand-ins to build on."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import anyio

HANG_UP = object()
"""Answer with this to close the connection without a reply."""


class Loopback:
    """Subclasses give `answer(method, path, headers, body)`: `(status, JSON value | text | bytes)`, then headers."""

    def __init__(self):
        self.changed = threading.Condition()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    async def until(self, holds):
        def wait():
            with self.changed:
                assert self.changed.wait_for(holds, 60), "the stand-in never got there"

        await anyio.to_thread.run_sync(wait)


class Site(Loopback):
    """Answers each path from `pages`, with an answer or a function of the request. It keeps the `requests`."""

    def __init__(self):
        super().__init__()
        self.host, self.pages, self.requests = self.url.removeprefix("http://"), {}, []

    def answer(self, method, path, headers, body):
        self.requests.append(SimpleNamespace(method=method, path=path, headers=headers, body=body, time=time.time()))
        page = self.pages.get(path.partition("?")[0], (404, ""))
        return page(self.requests[-1]) if callable(page) else page


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        owner = self.server.owner
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        with owner.changed:
            answer = owner.answer(self.command, self.path, self.headers, body)
            owner.changed.notify_all()
        if answer is HANG_UP:
            return
        status, content, *more = answer
        media_type = {bytes: "application/octet-stream", str: "text/plain"}.get(type(content), "application/json")
        if not isinstance(content, bytes):
            content = (content if isinstance(content, str) else json.dumps(content)).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"Content-Type": media_type, **dict(*more)}.items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = _serve

    def log_message(self, *_):
        pass
