"""The plans that come with PAWS, and which of them a request calls for. Listing the tools waits for this module.

A plan describes itself in the comments at its top. One that begins `Fits:` lists the phrases that call for it.
"""

import re
from functools import cache
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "workflows"
MOST_OFFERED = 2
_FITS = "Fits:"
_OFFER = (
    "# Ready-made plans\nEach of these is also a tool of PAWS. If one does the job and you can call tools, call it "
    'and write no plan. A plan can `RUN "NAME.aol"` too, if its own PROVIDER names the extensions used.'
)


@cache
def shipped_plans() -> list[Path]:
    """All of them need the media extra."""
    return sorted(FOLDER.glob("*.aol")) if find_spec("typst") else []


def description_of(aol: str) -> str:
    return " ".join(line for line in _top_comments(aol) if not line.startswith(_FITS))


def offer(prompt: str) -> str:
    """A section for the brief, or nothing if no shipped plan fits."""
    texts = {file.stem: file.read_text(encoding="utf-8") for file in shipped_plans()}
    scores = {name: _fit(aol, prompt) for name, aol in texts.items()}
    fitting = sorted(filter(scores.get, scores), key=lambda name: -scores[name])[:MOST_OFFERED]
    if not fitting:
        return ""
    return "\n".join([_OFFER, *(_entry(name, texts[name]) for name in fitting)])


def _top_comments(aol: str) -> list[str]:
    lines = takewhile(lambda line: line.startswith("#"), filter(None, map(str.strip, aol.splitlines())))
    return [line.lstrip("# ") for line in lines]


def _fit(aol: str, prompt: str) -> int:
    """How many of its phrases have all their words in the request, in any order and with any ending."""
    phrases = (each for line in _top_comments(aol) if line.startswith(_FITS) for each in line[len(_FITS) :].split(","))
    return sum(all(re.search(rf"(?i)\b{re.escape(word)}", prompt) for word in each.split()) for each in phrases)


def _entry(name: str, aol: str) -> str:
    from paws_aol.aol_parser import parse_plan, read_plan_file

    plan = parse_plan(aol, lambda relative: read_plan_file(FOLDER / relative))
    inputs = ", ".join(each.name if each.default is None else f"{each.name}?" for each in plan.inputs)
    extensions = ", ".join(each.extension for each in plan.grants)
    return f"- `{name}({inputs})`, which uses {extensions}: {description_of(aol)}"
