"""The part of the brief that lists tools: the user's own by name while that fits, and the likeliest in full."""

import re
from collections import Counter

from paws.planner.budget import Budget
from paws.planner.quoting import as_data
from paws.planner.ranking import Tool, is_usable, matching_tools, rank_tools, usable_tools
from paws.planner.signatures import argument_notes, first_sentence, signature
from paws_aol.checker.findings import clip
from paws_schemas.catalog import Catalog, ExtensionSpec

HEADING = (
    "# Tools\n`?` marks an optional argument. A field with no type is usually text. `seen ->` is what a tool has "
    "really given; trust it over the description. `list_extensions` with names as its `query` describes any tool."
)
# Plans pass values from one tool to the next with these, though a request seldom has a word for it.
GLUE = ("data", "files", "llm")
GLUE_TOOLS_MATCHED = 4
# The other bundled extensions are used together, and a request for one names the product more often than the tool.
MEDIA_WORDS = re.compile(
    r"(?i)\b(pictur|photo|image|draw|paint|illustrat|poster|logo|thumbnail|collage|card|banner|chart|slide|cover|video"
    r"|film|movie|clip|animat|trailer|subtitle|caption|sound|audio|voice|speech|speak|spoken|aloud|narrat|music|podcast"
    r"|recording|transcri|(a|the|my|story|s) ?book|e-?book|document|pdf|epub|docx|pptx|png|jpe?g|heic|svg|gif\b|webp"
    r"|mp[34]|mov\b|wav\b|srt)"
)
MOST_DETAILED = 8
MOST_WITH_PURPOSE = 24
# Their signatures are shown even when a long request or plan has used up the budget.
FEWEST_SHOWN = 8
# Bare names give way to the likeliest tools once they would take more of the room than this.
SHARE_FOR_NAMES = 0.75
MOST_TRIED_IN_VAIN = 10
LONGEST_PURPOSE = 130
LONGEST_DETAIL = 900
LONGEST_NOTES = 500
LONGEST_NOTE = 160
LONGEST_NAMES = 700
MOST_PROBLEMS_TOLD = 6


def write_tool_list(query: str, in_use: set[str], catalog: Catalog, budget: Budget) -> str:
    """`in_use` names the tools of a plan that is being revised or filled in."""
    ranked = sorted(rank_tools(query, usable_tools(catalog)), key=lambda tool: tool.name not in in_use)
    if not ranked:
        return "\n".join(filter(None, ["# Tools\nNo tool is usable now.", _not_here([], catalog)]))
    budget.spend("\n".join([HEADING, as_data("tools", ""), _not_here([], catalog)]))
    wanted = _worth_describing(query, in_use, ranked, catalog)
    listing = _Listing(catalog, budget)
    listing.name(
        [*wanted[:FEWEST_SHOWN], *sorted(ranked, key=lambda tool: not catalog.extensions[tool.extension].bundled)]
    )
    left_out = [tool for tool in ranked if not listing.has(tool)]
    budget.spend(_not_shown(left_out))
    listing.describe(wanted)
    return "\n".join(filter(None, [HEADING, as_data("tools", listing.text()), _not_here(left_out, catalog)]))


def _worth_describing(query: str, in_use: set[str], ranked: list[Tool], catalog: Catalog) -> list[Tool]:
    """In order of merit. A bundled tool that the request does not call for comes last, or is only named."""
    own = [tool for tool in ranked if not catalog.extensions[tool.extension].bundled]
    matched = matching_tools(query, ranked)
    matched_names = {tool.name for tool in matched}
    media = bool(MEDIA_WORDS.search(query)) or not any(tool.name in matched_names for tool in own)
    glue = [tool.name for tool in matched if tool.extension in GLUE][:GLUE_TOOLS_MATCHED]

    def is_called_for(tool: Tool) -> bool:
        if not catalog.extensions[tool.extension].bundled:
            return True
        return tool.name in glue if tool.extension in GLUE and not media else media

    likely = [tool for tool in ranked if tool.name in in_use or (tool.name in matched_names and is_called_for(tool))]
    # A job that changes something on a server must first find it there, with a tool that the request has no word for.
    servers = Counter(tool.extension for tool in likely[:MOST_DETAILED])
    others = [tool for tool in ranked if servers[tool.extension] or tool.extension in GLUE or is_called_for(tool)]
    others.sort(key=lambda tool: (tool.extension not in GLUE and not servers[tool.extension], not tool.spec.read_only))
    in_order = [*likely[:MOST_WITH_PURPOSE], *others]
    return list({tool.name: tool for tool in in_order}.values())


class _Listing:
    """The tools that have been given room so far, by extension, each with its entry or else as a bare name."""

    def __init__(self, catalog: Catalog, budget: Budget) -> None:
        self._catalog, self._budget = catalog, budget
        self._entries: dict[str, dict[str, str]] = {}

    def has(self, tool: Tool) -> bool:
        return tool.spec.name in self._entries.get(tool.extension, ())

    def name(self, tools: list[Tool]) -> None:
        share = self._budget.share(SHARE_FOR_NAMES)
        for rank, tool in enumerate(tools):
            cost = _bare(tool.spec.name)
            if tool.extension not in self._entries:
                cost += f"\n{_heading(self._catalog.extensions[tool.extension])}\nTools:"
            if not self.has(tool) and (share.allows(cost) or rank < FEWEST_SHOWN):
                share.spend_inline(cost)
                self._budget.spend_inline(cost)
                self._entries.setdefault(tool.extension, {})[tool.spec.name] = ""

    def describe(self, tools: list[Tool]) -> None:
        in_vain = 0
        for rank, tool in enumerate(filter(self.has, tools)):
            entries = _entries(tool, rank)
            entry = next(filter(self._budget.allows, entries), entries[-1] if rank < FEWEST_SHOWN else None)
            if entry:
                self._budget.spend(entry)
                self._budget.spend_inline(_bare(tool.spec.name), -1)
                # Moved to the end, so that a server's tools stand in order of merit.
                del self._entries[tool.extension][tool.spec.name]
                self._entries[tool.extension][tool.spec.name] = entry
            elif (in_vain := in_vain + 1) == MOST_TRIED_IN_VAIN:
                return

    def text(self) -> str:
        lines = []
        for name in sorted(self._entries, key=lambda name: self._catalog.extensions[name].bundled):
            entries = self._entries[name]
            lines += [_heading(self._catalog.extensions[name]), *filter(None, entries.values())]
            if names := [_bare(tool) for tool, entry in entries.items() if not entry]:
                lines.append(f"{'Also' if len(names) < len(entries) else 'Tools'}:{''.join(names)}")
        return "\n".join(lines)


def _bare(name: str) -> str:
    return f" {clip(name)}"


def _heading(extension: ExtensionSpec) -> str:
    about = f" # {clip(extension.description, LONGEST_PURPOSE)}" if extension.description.strip() else ""
    return f"## {extension.name}: {extension.access}{about}"


def full_entry(tool: Tool) -> str:
    return _entries(tool, 0)[0]


def _entries(tool: Tool, rank: int) -> list[str]:
    """Those that its rank deserves, the fullest first."""
    description = tool.spec.description
    purposes = [_purpose(description), ""]
    if rank < MOST_DETAILED:
        notes = "; ".join(f"{name}: {clip(note, LONGEST_NOTE)}" for name, note in argument_notes(tool).items())
        purposes.insert(0, f"{clip(description, LONGEST_DETAIL)} {clip(notes, LONGEST_NOTES)}".strip())
    line = signature(tool) + (" (destructive)" if tool.spec.destructive and not tool.spec.read_only else "")
    return [f"{line}\n  {purpose}".rstrip() for purpose in purposes]


def _purpose(description: str) -> str:
    whole = clip(description, LONGEST_PURPOSE + 1)
    return whole if len(whole) <= LONGEST_PURPOSE else clip(first_sentence(description), LONGEST_PURPOSE)


def _not_shown(tools: list[Tool]) -> str:
    names = _some(list(dict.fromkeys(tool.extension for tool in tools)))
    return f"Not shown: {len(tools)} more tools of {names}. `list_extensions` with a `query` searches them." * bool(
        tools
    )


def _not_here(left_out: list[Tool], catalog: Catalog) -> str:
    lines = [_not_shown(left_out)]
    if starting := [name for name, extension in catalog.extensions.items() if extension.starting]:
        lines.append(f"Still starting, so ask for this brief again if you need their tools: {_some(starting)}.")
    if unusable := [each for each in catalog.extensions.values() if not is_usable(each) and not each.starting]:
        lines.append(f"Not usable now (`list_extensions` says why): {_some([each.name for each in unusable])}.")
        # Only PAWS's own words stand outside the data tags.
        lost = [first_sentence(each.description) for each in unusable if each.bundled][:MOST_PROBLEMS_TOLD]
        lines.append(f"So these cannot be done, unless a tool above does them: {' '.join(lost)}" * bool(lost))
    return "\n".join(filter(None, lines))


def _some(names: list[str]) -> str:
    joined = ", ".join(names)
    if len(joined) <= LONGEST_NAMES:
        return joined
    kept = joined[:LONGEST_NAMES].split(", ")[:-1]
    return f"{', '.join(kept)} and {len(names) - len(kept)} other extensions"
