"""What text may be drawn, and what to say when it cannot."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Literal

from paws_schemas.errors import UsageError

Direction = Literal["ltr", "rtl"]

_DIRECTIONS: dict[str, Direction] = {"L": "ltr", "R": "rtl", "AL": "rtl"}


def direction(text: str, otherwise: Direction = "ltr") -> Direction:
    """That of most of its words, so that a foreign name at the start does not turn a sentence round."""
    words = (filter(None, (_DIRECTIONS.get(unicodedata.bidirectional(c)) for c in word)) for word in text.split())
    votes = Counter(first for letters in words if (first := next(letters, None)))
    return votes.most_common(1)[0][0] if votes else otherwise


def printable(text: str) -> str:
    """One kind of line break, and none of the control characters that fonts and XML have no place for."""
    lines = unicodedata.normalize("NFC", text).expandtabs(1).splitlines()
    return "\n".join(
        "".join(c for c in line if unicodedata.category(c) not in ("Cc", "Cs") and c not in "\ufeff\ufffe\uffff")
        for line in lines
    ).strip()


def no_font_for(characters: Iterable[str]) -> UsageError:
    named = [f"{c} (U+{ord(c):04X} {unicodedata.name(c, 'unnamed')})" for c in dict.fromkeys(characters)]
    more = f" and {len(named) - 5} more" if len(named) > 5 else ""
    return UsageError(
        "glyph_missing",
        f"No font on this machine has {', '.join(named[:5])}{more}.",
        "Install a font that does, such as one of the Noto fonts, or change the text.",
    )
