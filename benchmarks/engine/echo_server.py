"""The tool that every contender calls: an ordinary SDK server over stdio. With `--empty` it has no tool."""

import sys

from mcp.server import MCPServer

server = MCPServer("echo", log_level="ERROR")


async def echo(text: str, size: int = 0) -> str:
    """Give the text back, padded to `size` characters."""
    return text.ljust(size, "x")


if __name__ == "__main__":
    if "--empty" not in sys.argv:
        server.tool()(echo)
    server.run()
