"""The brief for a model that was tuned on AOL. Such models learn this exact form: changing it means training anew."""

from paws.planner.quoting import as_data, as_plan
from paws.planner.ranking import Tool, rank_tools, search_text, usable_tools
from paws.planner.request import PlanRequest
from paws.planner.signatures import terse_signature
from paws_aol.checker.findings import clip
from paws_aol.unparse import quote
from paws_common.text import truncate
from paws_schemas.catalog import Catalog

MOST_TOOLS = 6
LONGEST_RESOURCE_NOTE = 60
LONGEST_FAILURE = 400


def short_brief_tools(request: PlanRequest, catalog: Catalog) -> list[Tool]:
    """The most relevant tools, by name, so that requests with the same tools share a prefix."""
    ranked = rank_tools(search_text(request), usable_tools(catalog))
    return sorted(ranked[:MOST_TOOLS], key=lambda tool: tool.name)


def write_short_brief(request: PlanRequest, catalog: Catalog) -> str:
    lines = [terse_signature(tool) for tool in short_brief_tools(request, catalog)]
    for note in request.resources:
        lines.append(f"Resource {quote(note.source)}: {clip(note.description, LONGEST_RESOURCE_NOTE)}".rstrip(": "))
    if request.draft:
        lines += ["Fill in:", as_plan(request.draft)]
    if revision := request.revision:
        failure = truncate(revision.failure, LONGEST_FAILURE, keep_end=True)
        lines += ["Revise:", as_plan(revision.aol), as_data("failure", failure)]
        lines += [f"Change: {revision.feedback}"] * bool(revision.feedback)
    return "\n".join([*lines, f"Request: {request.prompt.strip()}"])
