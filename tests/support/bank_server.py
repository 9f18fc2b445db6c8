"""A server with a session: it pays from the account that was selected. Each payment is a line of the file in argv."""

import os
import sys
import time

from mcp.server import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("bank")
session = {"account": "default"}


@server.tool()
def select_account(name: str) -> int:
    session["account"] = name
    return os.getpid()


@server.tool()
def pay(amount: int) -> str:
    with open(sys.argv[1], "a", encoding="utf-8") as ledger:
        ledger.write(f"{session['account']} {amount}\n")
    return session["account"]


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def account() -> str:
    return session["account"]


@server.tool()
def hang() -> None:
    time.sleep(600)


server.run()
