"""Many servers report a failure as ordinary text, and do not set `isError`."""

import re
from collections.abc import Sequence

CHARACTERS_SEARCHED = 4000

_OF = (
    r"(?:\w+ )?api|auth\w*|connection|database|db|execution|fatal|http|internal(?: server)?|mcp|mysql|network|parse"
    r"|postgres\w*|query|request|server|sql\w*|syntax|tool|unexpected|unknown|validation"
)
_OPENINGS = (
    # "Error rate: 2%" and "Standard error: 0.3" are results.
    rf"(?i:(?:(?:{_OF}) )?error(?: (?:\w+ing|in|while|from)\b[^:\n]*| ?\(?-?[0-9]+\)?)?\**:)",
    r"(?:\w+\.)*[A-Z]\w*(?:Error|Exception):",
    r"An? (?:\w+ )?error (?:has )?occurred",
    r"Failed to [^:\n]+:",
)
_BUILT_IN = (
    # A long text that starts so is more likely a log that was asked for.
    rf"\A(?=(?s:.){{0,{CHARACTERS_SEARCHED - 1}}}\Z)[\s❌⚠️*]*(?:{'|'.join(_OPENINGS)})"
    r"(?!\W*(?i:none|null|false|0)\W*\Z)",
    r"\A\s*Traceback \(most recent call last\):",
    r"\A\s*#+ Error\n",
)
BUILT_IN = [re.compile(pattern) for pattern in _BUILT_IN]


def is_bare_error(text: str, patterns: Sequence[re.Pattern[str]]) -> bool:
    start = text[:CHARACTERS_SEARCHED]
    return any(pattern.search(start) for pattern in patterns)
