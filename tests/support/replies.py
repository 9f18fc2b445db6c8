"""Replies as a third-party server puts them on the wire, taken in as the client takes them."""

from pathlib import Path

from paws.client.bare_errors import BUILT_IN
from paws.client.mcp_client import parse_observation
from paws.security.masking import Masker
from paws_schemas.calls import ToolCall


def reply(*blocks, **structured):
    """A block that is text becomes a text block."""
    content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
    return {"content": content} | ({"structuredContent": structured} if structured else {})


async def received(wire, workspace=Path(), masker=None):
    wire = reply(wire) if isinstance(wire, str) else wire
    return await parse_observation(wire, ToolCall("t", "x", {}, workspace, "key"), masker or Masker(), None, BUILT_IN)
