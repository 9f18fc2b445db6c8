"""Hints for a name that was nearly right."""

from collections.abc import Iterable
from difflib import get_close_matches

MOST_SUGGESTED = 3
LONGEST_WORD = 200


def nearest(word: str, candidates: Iterable[str]) -> str:
    """`Did you mean `a` or `b`?`, or empty text where no candidate is close."""
    by_folded: dict[str, str] = {}
    for candidate in candidates:
        if candidate != word:
            by_folded.setdefault(_fold(candidate), candidate)
    wanted = _fold(word)
    if wanted in by_folded:
        close = [wanted]
    else:
        close = get_close_matches(wanted, by_folded, n=MOST_SUGGESTED, cutoff=0.6)
        close = close or [name for name in by_folded if len(wanted) > 2 and wanted in name][:MOST_SUGGESTED]
    if not close:
        return ""
    *others, last = (f"`{by_folded[name]}`" for name in close)
    return f"Did you mean {', '.join(others)} or {last}?" if others else f"Did you mean {last}?"


def _fold(name: str) -> str:
    return name[:LONGEST_WORD].casefold().replace("-", "_")
