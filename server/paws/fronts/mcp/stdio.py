"""PAWS over standard input and output. Runs go to the background worker, since a host may end this at any time."""

import asyncio

from mcp.server.stdio import stdio_server

from paws.fronts.mcp.context import ServerContext
from paws.fronts.mcp.server import build_server


def serve_stdio() -> None:
    asyncio.run(_serve())


async def _serve() -> None:
    async with ServerContext() as context, stdio_server() as (reading, writing):
        server = build_server(context)
        await server.run(reading, writing, server.create_initialization_options())
