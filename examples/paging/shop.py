"""A pretend shop, as an MCP server: its orders come a page at a time, and some of its records are out of order."""

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp_types import ToolAnnotations
from pydantic import BaseModel

ORDERS, PAGE = 23, 10
ARCHIVED, BUSY_AT_FIRST = {7, 19}, {4, 12}

server = MCPServer("shop", instructions="A shop's orders.", log_level="CRITICAL")
read_only = server.tool(annotations=ToolAnnotations(read_only_hint=True))


class Page(BaseModel):
    ids: list[int]
    next_cursor: str | None


class Order(BaseModel):
    id: int
    total: float


@read_only
def list_orders(cursor: str = "0") -> Page:
    """One page of order ids. The last page has no next_cursor."""
    start = int(cursor)
    end = min(start + PAGE, ORDERS)
    return Page(ids=list(range(start + 1, end + 1)), next_cursor=str(end) if end < ORDERS else None)


@read_only
def get_order(id: int) -> Order:
    """One order."""
    if id in ARCHIVED:
        raise ToolError(f"Order {id} has been archived.")
    if id in BUSY_AT_FIRST:
        BUSY_AT_FIRST.remove(id)
        raise ToolError("The shop is busy. Try again.")
    return Order(id=id, total=id * 2.5)


if __name__ == "__main__":
    server.run()
