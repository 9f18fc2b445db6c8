"""Lets the planner model see what tools really give before it writes, within a budget."""

import json
import re
from collections.abc import Awaitable, Callable
from typing import Any

from paws.planner.answers import LOGIC
from paws.planner.quoting import as_data
from paws.planner.ranking import Tool, usable_tools
from paws.planner.tool_list import full_entry
from paws_common.json_text import loads_or
from paws_common.text import truncate
from paws_schemas.catalog import Catalog
from paws_schemas.errors import PawsError, UsageError

MOST_LOOKS = 10
MOST_TURNS = 3
SHOWN_CHARACTERS = 2000
OFFER = (
    "Before you write, you may look: answer with nothing but a ```look block, with one line for each look. "
    '`ext.tool {"argument": "value"}` makes that call, if the tool only reads, and shows you its reply. A name alone '
    f"describes the tool. You have {MOST_LOOKS} looks, in up to {MOST_TURNS} answers."
)
_BLOCK = re.compile(r"(?ms)^[ \t]*```look[ \t\r]*$(.*?)(?:^[ \t]*```|\Z)")

Try = Callable[[str, dict[str, Any]], Awaitable[tuple[Any, str]]]
"""Makes one read-only call, and gives its value and its shape. Raises PawsError."""


class Looks:
    """Counts what the model has looked at."""

    def __init__(self, catalog: Catalog, try_tool: Try, log: Callable[[str, str], None]) -> None:
        self._tools: dict[str, Tool] = {tool.name: tool for tool in usable_tools(catalog)}
        self._try_tool, self._log = try_tool, log
        self._left, self._turns = MOST_LOOKS, MOST_TURNS

    async def reply_to(self, answer: str) -> str | None:
        """The next prompt, if the answer asks for looks and there is budget for them."""
        block = _BLOCK.search(answer)
        if not block or LOGIC.search(answer) or not (self._left and self._turns):
            return None
        lines = [line.strip() for line in block[1].splitlines() if line.strip()][: self._left]
        self._left, self._turns = self._left - len(lines), self._turns - 1
        shown = [as_data("look", f"{line}\n{await self._look(line)}") for line in lines]
        left = f"You have {self._left} looks left. Look again, or" if self._left and self._turns else "Now"
        return "\n".join([*shown, f"{left} answer with the whole plan in one ```aol block."])

    async def _look(self, line: str) -> str:
        name, _, written = line.partition(" ")
        try:
            if not written.strip() and name in self._tools:
                seen = full_entry(self._tools[name])
            else:
                value, shape = await self._try_tool(name, _arguments(written))
                seen = f"Shape: {shape}\nValue: {json.dumps(value, ensure_ascii=False)}"
        except PawsError as error:
            seen = f"Error: {error}"
        seen = truncate(seen, SHOWN_CHARACTERS)
        self._log(line, seen)
        return seen


def _arguments(written: str) -> dict[str, Any]:
    if isinstance(arguments := loads_or(written or "{}", None), dict):
        return arguments
    raise UsageError("bad_argument", "The arguments must be one JSON object, on the same line.")
