"""The extension under fire: `python tools_server.py LEDGER NAME`. It uses the standard library, to start quickly.

Each call writes three lines to the ledger: when it arrives, when it takes effect, and when it is about to reply.
"""

import json
import os
import sys
import threading
import time

LONGEST_PAUSE_SECONDS = 0.12
SCHEMA = {
    "type": "object",
    "properties": {"label": {"type": "string"}, "after": {"type": "array"}, "draft": {"type": "integer"}},
    "required": ["label"],
}
TOOLS = [
    {"name": "charge", "description": "Not safe to repeat.", "inputSchema": SCHEMA},
    {"name": "store", "description": "Safe to repeat.", "inputSchema": SCHEMA, "annotations": {"idempotentHint": True}},
]


def note(ledger: str, **record: object) -> None:
    """One write, so that lines from several processes neither mix nor are cut by a kill."""
    with open(ledger, "ab", buffering=0) as file:
        file.write(json.dumps(record).encode() + b"\n")


def main(ledger: str, name: str) -> None:
    replying = threading.Lock()

    def reply(request: dict[str, object], **outcome: object) -> None:
        with replying:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}), flush=True)

    def call(request: dict[str, object], tool: str, arguments: dict[str, object]) -> None:
        receipt = os.urandom(8).hex()
        about = {"extension": name, "tool": tool, "receipt": receipt, **arguments}
        for event, chance in zip(("call", "effect"), os.urandom(2), strict=True):
            note(ledger, event=event, **about)
            time.sleep(LONGEST_PAUSE_SECONDS * chance / 255)
        note(ledger, event="reply", **about)
        value = {"receipt": receipt, "draft": arguments.get("draft", 0)}
        reply(request, result={"content": [], "structuredContent": value})

    for line in sys.stdin:
        request = json.loads(line)
        method, given = request.get("method"), request.get("params", {})
        if method == "initialize":
            about = {"protocolVersion": "2025-06-18", "serverInfo": {"name": name, "version": "1"}}
            reply(request, result={**about, "capabilities": {"tools": {}}})
        elif method == "tools/list":
            reply(request, result={"tools": TOOLS})
        elif method == "tools/call":
            threading.Thread(target=call, args=(request, given["name"], given["arguments"])).start()
        elif "id" in request:
            reply(request, error={"code": -32601, "message": "No such method."})


if __name__ == "__main__":
    main(*sys.argv[1:])
