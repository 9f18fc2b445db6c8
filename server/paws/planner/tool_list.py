"""The part of the brief that lists tools: the user's own by name while that fits, and the likeliest in full."""

import re
from collections.abc import Callable

from paws.planner.budget import Budget
from paws.planner.quoting import as_data
from paws.planner.ranking import Tool, is_usable, match_scores, rank_tools, usable_tools
from paws.planner.signatures import argument_notes, first_sentence, signature
from paws_aol.checker.findings import clip
from paws_schemas.catalog import Catalog, ExtensionSpec

HEADING = (
    "# Tools\n`?` marks an optional argument. A field with no type is usually text. `seen ->` is what a tool has "
    "really given; trust it over the description. `list_extensions` with names as its `query` describes any tool."
)
# Plans pass values from one tool to the next with these, though a request seldom has a word for it.
GLUE = ("data", "files", "llm")
GENERAL = (*GLUE, "http", "store")
MOST_USED = ("files.write", "data.match")
MOST_GENERAL_MATCHED = 2  # beside the user's own tools
# The other bundled extensions are used together, and a request for one names the product more often than the tool.
MEDIA_WORDS = re.compile(
    r"(?i)\b(pictur|photo|image|draw|paint|illustrat|poster|logo|thumbnail|collage|card|banner|chart|slide|cover|video"
    r"|film|movie|clip|animat|trailer|subtitle|caption|sound|audio|voice|speech|speak|spoken|aloud|narrat|music|podcast"
    r"|recording|transcri|(a|the|my|story|s) ?book|e-?book|document|pdf|epub|docx|pptx|png|jpe?g|heic|svg|gif\b|webp"
    r"|mp[34]|mov\b|wav\b|srt)"
)
MOST_DETAILED = 8
MOST_LIKELY = 24
WEAKEST_MATCH, WEAKEST_SERVER = 0.2, 0.6  # of the best tool's score
# Their signatures are shown even when a long request or plan has used up the budget.
FEWEST_SHOWN = 8
# The room that bare names may take. A list that must be cut anyway is worth less.
SHARE_FOR_ALL_NAMES, SHARE_FOR_SOME_NAMES = 0.8, 0.3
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
    likely, nearby = _worth_describing(query, in_use, ranked, catalog)
    listing = _Listing(catalog, budget)
    listing.name([*likely, *sorted(ranked, key=lambda tool: not catalog.extensions[tool.extension].bundled)])
    left_out = [tool for tool in ranked if not listing.has(tool)]
    budget.spend(_not_shown(left_out))
    listing.describe([*likely, *nearby][:FEWEST_SHOWN], _signature, always=True)
    listing.describe(likely[:MOST_DETAILED], full_entry)
    listing.describe([*(tool for tool in nearby if tool.name in MOST_USED), *likely, *nearby], _signature)
    listing.describe(likely, _with_purpose)
    own = [tool for tool in ranked if not catalog.extensions[tool.extension].bundled]
    listing.describe(own, _signature)
    listing.describe([*nearby, *own], _with_purpose)
    return "\n".join(filter(None, [HEADING, as_data("tools", listing.text()), _not_here(left_out, catalog)]))


def _worth_describing(
    query: str, in_use: set[str], ranked: list[Tool], catalog: Catalog
) -> tuple[list[Tool], list[Tool]]:
    """The tools that the request calls for, and those that go with them. Each list is in order of merit."""
    scores = match_scores(query, ranked)
    own = {tool.name for tool in ranked if not catalog.extensions[tool.extension].bundled}
    media = bool(MEDIA_WORDS.search(query)) or own.isdisjoint(scores)
    offered = [tool for tool in ranked if media or tool.name in own or tool.extension in GENERAL]
    least = WEAKEST_MATCH * max((scores.get(tool.name, 0) for tool in offered), default=0)
    matched = [tool for tool in offered if scores.get(tool.name, 0) > least]
    if not media:
        spare = [tool for tool in matched if tool.name not in own][MOST_GENERAL_MATCHED:]
        matched = [tool for tool in matched if tool not in spare]
    likely = _distinct([*(tool for tool in ranked if tool.name in in_use), *matched[:MOST_LIKELY]])
    # A job that changes something on a server must first find it there, with a tool that the request has no word for.
    servers: dict[str, float] = {}
    for tool in likely:
        servers[tool.extension] = max(servers.get(tool.extension, 0), scores.get(tool.name, 0))
    least = WEAKEST_SERVER * max(servers.values(), default=0)
    servers = {name: best for name, best in servers.items() if best >= least}
    nearby = [
        tool
        for tool in offered
        if tool.extension in servers or tool.extension in GLUE or (media and tool.name not in own)
    ]
    nearby.sort(key=lambda tool: (-servers.get(tool.extension, 0), tool.extension not in GLUE))
    return likely, _distinct([*likely, *nearby])[len(likely) :]


def _distinct(tools: list[Tool]) -> list[Tool]:
    return list({tool.name: tool for tool in tools}.values())


class _Listing:
    """The tools that have been given room so far, by extension, each with its entry or else as a bare name."""

    def __init__(self, catalog: Catalog, budget: Budget) -> None:
        self._catalog, self._budget = catalog, budget
        self._entries: dict[str, dict[str, str]] = {}

    def has(self, tool: Tool) -> bool:
        return tool.spec.name in self._entries.get(tool.extension, ())

    def name(self, tools: list[Tool]) -> None:
        tools, costs, headed = _distinct(tools), [], set()
        for tool in tools:
            heading = f"\n{_heading(self._catalog.extensions[tool.extension])}\nTools:"
            costs.append(_bare(tool.spec.name) + heading * (tool.extension not in headed))
            headed.add(tool.extension)
        all_fit = self._budget.share(SHARE_FOR_ALL_NAMES).allows("".join(costs))
        share = self._budget.share(1 if all_fit else SHARE_FOR_SOME_NAMES)
        for rank, (tool, cost) in enumerate(zip(tools, costs, strict=True)):
            if rank >= FEWEST_SHOWN and not share.allows(cost):
                return
            share.spend_inline(cost)
            self._budget.spend_inline(cost)
            self._entries.setdefault(tool.extension, {})[tool.spec.name] = ""

    def describe(self, tools: list[Tool], write: Callable[[Tool], str], *, always: bool = False) -> None:
        """Give each a fuller entry, while there is room."""
        in_vain = 0
        for tool in filter(self.has, tools):
            entries, name, entry = self._entries[tool.extension], tool.spec.name, write(tool)
            if len(entry) <= len(entries[name]):
                continue
            before = f"\n{entries[name]}" if entries[name] else _bare(name)
            self._budget.spend_inline(before, -1)
            fits = always or self._budget.allows(entry)
            self._budget.spend_inline(f"\n{entry}" if fits else before)
            if fits:
                entries[name] = entry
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
    notes = "; ".join(f"{name}: {clip(note, LONGEST_NOTE)}" for name, note in argument_notes(tool).items())
    about = f"{clip(tool.spec.description, LONGEST_DETAIL)} {clip(notes, LONGEST_NOTES)}".strip()
    return f"{_signature(tool)}\n  {about}".rstrip()


def _with_purpose(tool: Tool) -> str:
    return f"{_signature(tool)}\n  {_purpose(tool.spec.description)}".rstrip()


def _signature(tool: Tool) -> str:
    return signature(tool) + (" (destructive)" if tool.spec.destructive and not tool.spec.read_only else "")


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
