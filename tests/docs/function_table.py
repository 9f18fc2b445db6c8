"""Writes the manual's table of functions from the one in the source. `make surface` runs it."""

import re
from pathlib import Path

from paws_aol.functions import TABLE

PAGE = Path(__file__).parents[2] / "docs" / "values.md"
HEAD = "| Of | Function | Gives |\n|---|---|---|\n"


def with_current_table(page):
    rows = "".join(
        f"| {'' if index else group} | `{function.signature}` | {function.help} |\n"
        for group, functions in TABLE.items()
        for index, function in enumerate(functions)
    )
    before, _, after = page.partition(HEAD)
    return before + HEAD + rows + re.sub(r"\A(\|.*\n)*", "", after)


if __name__ == "__main__":
    PAGE.write_text(with_current_table(PAGE.read_text(encoding="utf-8")), encoding="utf-8", newline="\n")
