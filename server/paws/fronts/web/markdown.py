"""A Markdown file as a tree of elements. The page builds them itself, so no HTML that a tool wrote is ever parsed."""

from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from paws_common.text import read_text
from paws_schemas.errors import UsageError

LARGEST_PREVIEW_BYTES = 300_000
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


def markdown_tree(path: Path) -> list[Any]:
    """Each node is a text, or `{tag, children}` with `href` for a link, `src` for a picture and `start` for a list."""
    if path.stat().st_size > LARGEST_PREVIEW_BYTES:
        message = f"Files of more than {LARGEST_PREVIEW_BYTES // 1000} kB have no preview."
        raise UsageError("file_too_large", message, "Download it to read it.")
    return _children(SyntaxTreeNode(_PARSER.parse(read_text(path))))


def _children(parent: SyntaxTreeNode) -> list[Any]:
    return [each for node in parent.children for each in _nodes(node)]


def _nodes(node: SyntaxTreeNode) -> list[Any]:
    if node.type in ("text", "softbreak"):
        return [node.content if node.type == "text" else " "]
    if node.type == "inline" or node.hidden:
        return _children(node)
    if node.type in ("fence", "code_block", "code_inline"):
        return [{"tag": "code" if node.type == "code_inline" else "pre", "children": [node.content]}]
    kept = {name: value for name, value in node.attrs.items() if name in ("href", "src", "start")}
    return [{"tag": node.tag, "children": _children(node), **kept}]
