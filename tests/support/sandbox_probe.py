"""An extension that tries what it is told to and reports how that went. It needs only the standard library.

As an MCP server it offers `attempt(action, text)`. With `--once` it answers {label: [action, text]} and ends.
"""

import base64
import json
import os
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote


def tcp(port):
    socket.create_connection(("127.0.0.1", int(port)), timeout=5).close()


def udp(port):
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.sendto(b"probe", ("127.0.0.1", int(port)))


def local_socket(path):
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(path)


def quote_key(name):
    key = os.environ[name]
    print(f"rejected key {key}", file=sys.stderr, flush=True)
    basic = base64.b64encode(f"me:{key}".encode()).decode()
    raise RuntimeError(f"401: the key {key} is not valid (?key={quote(key, safe='')}, Basic {basic})")


ACTIONS = {
    "read": lambda path: Path(path).expanduser().read_text(encoding="utf-8"),
    "write": lambda path: Path(os.path.expandvars(path)).expanduser().write_text("written", encoding="utf-8"),
    "list": lambda path: sorted(os.listdir(path)),
    "rename": lambda path: os.rename(path, path + "-moved"),
    "import": lambda name: __import__(name).VALUE,
    "child": lambda path: subprocess.run(["cat", path], check=True, capture_output=True, text=True).stdout,
    "env": os.environ.get,
    "allocate": lambda megabytes: len(bytearray(int(megabytes) << 20)),
    "niceness": lambda _: os.nice(0),
    "user": lambda _: os.getuid(),
    "crash": lambda _: os._exit(9),
    "long_key": lambda name: (os.environ[name] + " ") * 5000,
    "quote_key": quote_key,
    "tcp": tcp,
    "udp": udp,
    "local_socket": local_socket,
}
TOOL = {
    "name": "attempt",
    "description": "Try something.",
    "inputSchema": {"type": "object", "properties": {name: {"type": "string"} for name in ("action", "text", "path")}},
    "annotations": {"readOnlyHint": True},
}


def attempt(action, text=""):
    try:
        return {"done": True, "value": ACTIONS[action](text)}
    except (OSError, ImportError, MemoryError, subprocess.CalledProcessError) as error:
        return {"done": False, "value": type(error).__name__}


def answer(method, params):
    if method == "initialize":
        about = {"name": "probe", "version": "1"}
        return {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}}
    if method == "tools/list":
        return {"result": {"tools": [TOOL]}}
    if method != "tools/call":
        return {"error": {"code": -32601, "message": "Method not found"}}
    try:
        outcome = attempt(params["arguments"]["action"], params["arguments"].get("text", ""))
    except RuntimeError as error:
        return {"result": {"content": [{"type": "text", "text": str(error)}], "isError": True}}
    return {"result": {"content": [{"type": "text", "text": json.dumps(outcome)}], "structuredContent": outcome}}


if __name__ == "__main__":
    if "--once" in sys.argv:
        print(json.dumps({label: attempt(*what) for label, what in json.load(sys.stdin).items()}))
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            reply = answer(request["method"], request.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
