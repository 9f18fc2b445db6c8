"""A supplier's web site on loopback: `python -m benchmarks.planner.untidy.portal FILE`.

It prints its address, adds each form that is sent to the JSON list in FILE, and ends when that file is gone.
"""

import json
import sys
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl

from benchmarks.planner.untidy.company import SHIPMENTS, SUPPLIER_PRICES
from paws_common.places import write_atomically

PRICES_A_PAGE = 5


def _table(headings: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    head = "".join(f"<th>{heading}</th>" for heading in headings)
    body = "".join("<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in row) + "</tr>" for row in rows)
    return f"<table><tr>{head}</tr>{body}</table>"


def _form(*fields: str) -> str:
    inputs = "".join(f'<p><label>{name.title()} <input name="{name}" required></label></p>' for name in fields)
    return f'<form method="post">{inputs}<button>Send</button></form>'


_PRICES = [(sku, f"€{cents / 100:.2f}") for sku, cents in SUPPLIER_PRICES.items()]
PAGES = {
    "/": " ".join(f'<a href="/{name}">{name.title()}</a>' for name in ("prices", "shipments", "order", "support")),
    "/prices": _table(("Article", "Price"), _PRICES[:PRICES_A_PAGE]) + '<a href="/prices?page=2">Next page</a>',
    "/prices?page=2": _table(("Article", "Price"), _PRICES[PRICES_A_PAGE:]),
    "/shipments": _table(("Order", "State"), [(f"#{order}", state) for order, state in SHIPMENTS.items()]),
    "/order": _form("article", "quantity"),
    "/support": _form("order", "message"),
}


class _Pages(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self._send(PAGES.get(self.path))

    def do_POST(self) -> None:
        fields = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        forms = [*json.loads(Path(sys.argv[1]).read_bytes()), {"form": self.path.strip("/"), **fields}]
        write_atomically(Path(sys.argv[1]), json.dumps(forms).encode())
        self._send(f"<p>Thank you. Your reference is NW-{4410 + len(forms)}.</p>")

    def _send(self, body: str | None) -> None:
        self.send_response(200 if body else 404)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(f"<!doctype html><title>Northwood</title><h1>Northwood</h1>{body or 'Not found'}".encode())


if __name__ == "__main__":
    with ThreadingHTTPServer(("127.0.0.1", 0), _Pages) as site:
        site.timeout = 1
        print(f"http://127.0.0.1:{site.server_port}", flush=True)
        while Path(sys.argv[1]).exists():
            site.handle_request()
