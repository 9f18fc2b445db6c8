"""Call a bundled extension through a real in-memory MCP client, as the engine would."""

from mcp import Client

from paws_schemas.calls import IDEMPOTENCY_KEY_META, WORKSPACE_META


class Caller:
    def __init__(self, server, workspace):
        self.server = server
        self.workspace = workspace

    async def result(self, tool, positional=None, /, *, key=None, on_progress=None, **arguments):
        """`positional` holds arguments whose names are taken here."""
        meta = {WORKSPACE_META: str(self.workspace), **({IDEMPOTENCY_KEY_META: key} if key else {})}
        async with Client(self.server) as client:
            return await client.call_tool(
                tool, arguments | (positional or {}), meta=meta, progress_callback=on_progress
            )

    async def __call__(self, tool, /, **arguments):
        """The value of a call that must succeed."""
        result = await self.result(tool, **arguments)
        assert not result.is_error, result.content[0].text
        value = result.structured_content
        return value["result"] if isinstance(value, dict) and list(value) == ["result"] else value

    async def refusal(self, tool, /, **arguments):
        """The words of a call that must fail."""
        result = await self.result(tool, **arguments)
        assert result.is_error, result.structured_content
        words = result.content[0].text
        assert "unexpectedly" not in words, words
        return words
