"""PRIVATE API: all that the client uses of the MCP SDK's provisional dispatcher layer.

The SDK has no stable way to put a transport under a session, or to learn that one has closed. So pyproject.toml pins
the SDK to the minor version that this was tested with.
"""

from collections.abc import Callable
from typing import Any

from mcp.shared.dispatcher import CallOptions, Dispatcher, OnNotify, OnNotifyIntercept, OnRequest, ProgressFnT
from mcp.shared.jsonrpc_dispatcher import JSONRPCDispatcher

__all__ = ["CallOptions", "Dispatcher", "OnNotify", "OnNotifyIntercept", "OnRequest", "ProgressFnT"]


class WatchedDispatcher(JSONRPCDispatcher[Any]):
    def __init__(self, streams: Any, on_lost: Callable[[str], None]) -> None:
        super().__init__(*streams)
        self._on_lost = on_lost

    async def run(self, *arguments: Any, **options: Any) -> None:
        await super().run(*arguments, **options)
        self._on_lost("it closed its connection")
