"""A live server's tools as plain data."""

from fnmatch import fnmatchcase

from mcp import ClientSession, types

from paws.client.failures import Unreadable
from paws.client.observation import storable
from paws.client.tool_cache import Listing
from paws.security.masking import Masker
from paws_schemas.catalog import ToolSpec
from paws_schemas.config import ServerConfig

MOST_PAGES = 1000
DESCRIPTION_CHARACTERS = 300


async def list_tools(session: ClientSession, entry: ServerConfig, masker: Masker) -> Listing:
    tools: dict[str, ToolSpec] = {}
    cursors: list[str | None] = [None]
    while session.server_capabilities and session.server_capabilities.tools is not None:
        page = await session.list_tools(params=types.PaginatedRequestParams(cursor=cursors[-1]))
        tools |= {spec.name: spec for spec in (_describe(tool, entry, masker) for tool in page.tools)}
        if not page.next_cursor:
            break
        if page.next_cursor in cursors or len(cursors) == MOST_PAGES:
            raise Unreadable("its list of tools never ends")
        cursors.append(page.next_cursor)
    about = session.server_info
    description = (about and about.description) or session.instructions or (about and about.title) or ""
    return Listing(description=" ".join(storable(description, masker).split())[:DESCRIPTION_CHARACTERS], tools=tools)


def _describe(tool: types.Tool, entry: ServerConfig, masker: Masker) -> ToolSpec:
    def among(patterns: list[str] | None) -> bool:
        return any(fnmatchcase(tool.name, pattern) for pattern in patterns or ())

    hints = tool.annotations or types.ToolAnnotations()
    read_only = bool(hints.read_only_hint) if entry.read_only_tools is None else among(entry.read_only_tools)
    if entry.repeatable_tools is None:
        repeatable = read_only or bool(hints.idempotent_hint)
    else:
        repeatable = among(entry.repeatable_tools) or among(entry.read_only_tools)
    return ToolSpec(
        name=storable(tool.name, masker),
        description=storable(tool.description or tool.title or "", masker),
        input_schema=storable(tool.input_schema, masker),
        output_schema=storable(tool.output_schema, masker),
        read_only=read_only,
        repeatable=repeatable,
        destructive=not read_only and bool(hints.destructive_hint),
    )
