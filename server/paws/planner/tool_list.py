"""The part of the brief that lists tools: as many as fit, the most relevant first and in most detail."""

from __future__ import annotations

from paws.planner.budget import Budget
from paws.planner.quoting import as_data
from paws.planner.ranking import Tool, is_usable, rank_tools, usable_tools
from paws.planner.signatures import argument_notes, first_sentence, signature
from paws_aol.checker.findings import clip
from paws_schemas.catalog import Catalog

HEADING = "# Tools\n`?` marks an optional argument. A field with no type is usually text."
# Plans pass values from one tool to the next with these, though a request seldom has a word for it.
GLUE = ("data", "files", "llm")
AHEAD_OF_GLUE = 14
MOST_DETAILED = 6
# Their signatures are shown even when a long request or plan has used up the budget.
FEWEST_SHOWN = 8
MOST_TRIED_IN_VAIN = 10
LONGEST_PURPOSE = 130
LONGEST_DETAIL = 320
LONGEST_NOTES = 360
LONGEST_NOTE = 100
LONGEST_NAMES = 700


def write_tool_list(query: str, in_use: set[str], catalog: Catalog, budget: Budget) -> str:
    """`in_use` names the tools of a plan that is being revised or filled in."""
    tools = _in_order(query, in_use, catalog)
    if not tools:
        return "\n".join(filter(None, ["# Tools\nNo tool is usable now.", _left_out([], catalog)]))
    budget.spend("\n".join([HEADING, as_data("tools", ""), _left_out(tools, catalog)]))
    shown: dict[str, list[str]] = {}
    left_out: list[Tool] = []
    for rank, tool in enumerate(tools):
        heading = [] if tool.extension in shown else [_extension_heading(tool.extension, catalog)]
        entry = _entry(tool, rank, heading, budget) if len(left_out) < MOST_TRIED_IN_VAIN else None
        if entry is None:
            left_out.append(tool)
        else:
            budget.spend(entry)
            shown.setdefault(tool.extension, []).append(entry)
    listing = as_data("tools", "\n".join(entry for entries in shown.values() for entry in entries))
    return "\n".join(filter(None, [HEADING, listing, _left_out(left_out, catalog)]))


def _in_order(query: str, in_use: set[str], catalog: Catalog) -> list[Tool]:
    ranked = sorted(rank_tools(query, usable_tools(catalog)), key=lambda tool: tool.name not in in_use)
    ahead = AHEAD_OF_GLUE + len(in_use)
    return ranked[:ahead] + sorted(ranked[ahead:], key=lambda tool: tool.extension not in GLUE)


def _extension_heading(name: str, catalog: Catalog) -> str:
    extension = catalog.extensions[name]
    return f"## {name}: {extension.access}" + (
        f" # {clip(extension.description, LONGEST_PURPOSE)}" if extension.description.strip() else ""
    )


def _entry(tool: Tool, rank: int, heading: list[str], budget: Budget) -> str | None:
    """The fullest entry that the rank deserves and the budget allows."""
    description = tool.spec.description
    purposes = [_purpose(description)]
    if rank < MOST_DETAILED:
        notes = "; ".join(f"{name}: {clip(note, LONGEST_NOTE)}" for name, note in argument_notes(tool).items())
        purposes.insert(0, f"{clip(description, LONGEST_DETAIL)} {clip(notes, LONGEST_NOTES)}".strip())
    line = signature(tool) + (" (destructive)" if tool.spec.destructive and not tool.spec.read_only else "")
    entries = ["\n".join([*heading, f"{line}\n  {purpose}".rstrip()]) for purpose in purposes]
    return next(filter(budget.allows, entries), "\n".join([*heading, line]) if rank < FEWEST_SHOWN else None)


def _purpose(description: str) -> str:
    whole = clip(description, LONGEST_PURPOSE + 1)
    return whole if len(whole) <= LONGEST_PURPOSE else clip(first_sentence(description), LONGEST_PURPOSE)


def _left_out(tools: list[Tool], catalog: Catalog) -> str:
    lines = []
    if tools:
        names = _some(list(dict.fromkeys(tool.extension for tool in tools)))
        lines.append(f"Not shown: {len(tools)} more tools of {names}. `list_extensions` with a `query` searches them.")
    if starting := [name for name, extension in catalog.extensions.items() if extension.starting]:
        lines.append(f"Still starting, so ask for this brief again if you need their tools: {_some(starting)}.")
    if unusable := [name for name, each in catalog.extensions.items() if not is_usable(each) and not each.starting]:
        lines.append(f"Not usable now (`list_extensions` says why): {_some(unusable)}.")
    return "\n".join(lines)


def _some(names: list[str]) -> str:
    joined = ", ".join(names)
    if len(joined) <= LONGEST_NAMES:
        return joined
    kept = joined[:LONGEST_NAMES].split(", ")[:-1]
    return f"{', '.join(kept)} and {len(names) - len(kept)} other extensions"
