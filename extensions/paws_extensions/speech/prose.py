"""The words of a Markdown text, without its marks. Plain text comes through as it is."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it.token import Token

_FRONT_MATTER = re.compile(r"\A---\n(?:[\w-]+:.*\n(?:[ \t-].*\n)*?)+---\n")
_FOOTNOTE = re.compile(r"\[\^\w+\]:?")
_TICK_BOX = re.compile(r"^\[[ xX]\] ")
# Other words in angle brackets, such as <your name>, are text.
_INLINE_TAG = re.compile(
    r"<!--[^<>]*-->|</?(?:[abiu]|em|strong|span|su[bp]|small|mark|code|kbd)(?:\s+[\w-]+=[^<>]*)?>", re.IGNORECASE
)
_BLOCK_TAG = re.compile(
    r"</?(?:br|hr|p|div|img|h[1-6]|[uo]l|li|center|details|summary)(?:\s+[\w-]+=[^<>]*)?\s*/?>", re.IGNORECASE
)


def paragraphs(text: str) -> list[str]:
    """A heading, an item of a list and a row of a table are each one."""
    from markdown_it import MarkdownIt

    # An indented paragraph is far likelier to be prose than code.
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("code")
    found: list[str] = []
    row: list[str] | None = None
    number = ""
    for token in parser.parse(_FOOTNOTE.sub("", _FRONT_MATTER.sub("", text))):
        if token.type == "list_item_open":
            number = f"{token.info}{token.markup} " if token.info else ""
        elif token.type == "tr_open":
            row = []
        elif token.type == "inline":
            words = _BLOCK_TAG.sub(" ", _INLINE_TAG.sub("", "".join(_words(token))))
            (found if row is None else row).append(number + _TICK_BOX.sub("", words))
            number = ""
        elif token.type == "tr_close":
            found.append(", ".join(filter(None, row or [])))
            row = None
        elif token.type == "fence":
            found += token.content.splitlines()
        elif number and token.type == "list_item_close":
            found.append(number)
            number = ""
    return found


def _words(inline: Token) -> Iterator[str]:
    for token in inline.children or []:
        if token.type in ("text", "code_inline"):
            yield token.content
        elif token.type in ("softbreak", "hardbreak"):
            yield "\n"
