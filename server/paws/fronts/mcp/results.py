"""Replies as tool results. Hosts differ in which they read, so the text and the structure hold the same."""

import asyncio
import base64
import json
from collections.abc import Sequence
from typing import Any

import mcp_types as types

from paws.service.core import Service
from paws.service.pictures import Picture
from paws.service.truncation import truncate_error, truncate_reply, wire_safe
from paws_schemas.errors import PawsError
from paws_schemas.replies import Reply


async def as_result(
    service: Service, reply: Reply, pictures: Sequence[Picture] = (), *, structured: bool = True
) -> types.CallToolResult:
    result = _result(await asyncio.to_thread(truncate_reply, reply, service.home))
    for each in pictures:
        data, meta = base64.b64encode(each.jpeg).decode(), {"paws/path": wire_safe(each.path)}
        result.content += [types.TextContent(text=wire_safe(each.label))] if each.label else []
        result.content.append(types.ImageContent(data=data, mime_type="image/jpeg", _meta=meta))
    if pictures and not structured:
        result.structured_content = None
    return result


def as_error(error: PawsError) -> types.CallToolResult:
    return _result(truncate_error(error), is_error=True)


def _result(data: dict[str, Any], *, is_error: bool = False) -> types.CallToolResult:
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=data, is_error=is_error)
