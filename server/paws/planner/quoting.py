"""Shows a model text that others wrote, so that the text cannot pass for part of the prompt."""

import re

DELIMITER = re.compile(r"<(?=\s*/?\s*data\b)", re.I)


def as_data(name: str, text: str) -> str:
    return f'<data name="{name}">\n{DELIMITER.sub("&lt;", text)}\n</data>'


def as_plan(aol: str) -> str:
    """Unchanged, since the model must copy it, in a fence longer than any inside it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", aol))])
    return f"{fence}aol\n{aol.rstrip()}\n{fence}"
