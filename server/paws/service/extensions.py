"""The verb `extensions`: what there is to call, and whether it works."""

from paws.planner.ranking import Tool, matching_tools, words_not_found
from paws.planner.signatures import first_sentence as first_sentence
from paws.planner.signatures import show_shape, signature
from paws.runtime.reachability import with_reachability
from paws.service.core import Service
from paws_common.text import truncate
from paws_schemas.catalog import ExtensionSpec, ToolSpec
from paws_schemas.errors import UsageError
from paws_schemas.nearest import nearest
from paws_schemas.replies import ExtensionList, ExtensionListing, ToolListing

MOST_MATCHES = 10
MOST_NEAR_MISSES = 3
_FOUND = "See what one that only reads gives with try_tool, and call these in a plan with `USE name`."
_NOT_FOUND = "No tool matches: call list_extensions alone for all."


async def list_extensions(service: Service, extension: str | None = None, query: str | None = None) -> ExtensionList:
    async with service.setup() as setup:
        if extension and extension not in setup.client.servers:
            hint = nearest(extension, setup.client.servers) or f"These exist: {', '.join(setup.client.servers)}."
            raise UsageError("unknown_extension", f"There is no extension `{extension[:100]}`.", hint)
        # Asked for by name, it is asked afresh: that is how to see whether it is healthy now.
        catalog = await setup.catalog([extension] if extension else None, refresh=bool(extension))
        catalog, warnings = await with_reachability(setup, setup.with_shapes(catalog)), setup.warnings
    specs = [spec for spec in catalog.extensions.values() if extension in (None, spec.name)]
    if not extension and not query:
        advice = "Call list_extensions with `extension` or `query` for tools' schemas, or plan_workflow with a prompt."
        return ExtensionList(extensions=[*map(_listing, specs)], warnings=warnings, next=advice)
    tools = [Tool(spec.name, tool) for spec in specs for tool in (spec.tools or {}).values()]
    advice = _FOUND
    if query:
        tools, advice = _search(query, tools)
        specs = [spec for spec in specs if extension or any(tool.extension == spec.name for tool in tools)]
    return ExtensionList(
        extensions=[*map(_listing, specs)],
        tools=[*map(_tool_listing, tools)],
        warnings=warnings,
        next=advice if tools else _NOT_FOUND,
    )


def _search(query: str, tools: list[Tool]) -> tuple[list[Tool], str]:
    names = set(query.replace(",", " ").split())
    # `read` is a word as well as a name, and `read_graph` only a name.
    named = [tool for tool in tools if tool.name in names or (tool.spec.name in names and not tool.spec.name.isalpha())]
    if len(named) >= len(names):
        return named, _FOUND
    subjects, missing = words_not_found(query, tools)
    if len(missing) == len(subjects):
        return [], _NOT_FOUND
    matches = [*named, *(tool for tool in matching_tools(query, tools) if tool not in named)]
    if 2 * len(missing) < len(subjects):
        return matches[:MOST_MATCHES], _FOUND
    said = truncate(", ".join(missing), 200)
    return matches[:MOST_NEAR_MISSES], f"No tool fits well: none mentions {said}. These only match the other words."


def signature_of(tool: ToolListing) -> str:
    extension, _, name = tool.name.partition(".")
    return signature(
        Tool(extension, ToolSpec(name=name, input_schema=tool.input_schema, output_schema=tool.output_schema))
    )


def _listing(spec: ExtensionSpec) -> ExtensionListing:
    return ExtensionListing(
        **spec.model_dump(include={"name", "description", "access", "sandbox", "problem", "remedy", "warnings"}),
        status="unavailable" if spec.problem else "ready",
        tool_count=len(spec.tools or ()),
        tools=list(spec.tools or ()),
    )


def _tool_listing(tool: Tool) -> ToolListing:
    known = tool.spec.model_dump(include={"description", "read_only", "input_schema", "output_schema"})
    seen = show_shape(tool.spec.seen) if tool.spec.seen else None
    return ToolListing(name=tool.name, safe_to_repeat=tool.spec.repeatable, seen=seen, **known)
