"""Signs that a reply is one page of many, which descriptions often leave unsaid."""

import re
from typing import Any

from paws.planner.shapes import Shape, forms_of
from paws_schemas.catalog import ToolSpec

_PAGE_ARGUMENT = re.compile(r"(?i)page(_?(number|token))?|offset|(start_?|next_?)?cursor|skip|next_?token|start_?at")
_WHAT_FOLLOWS = re.compile(r"(?i)has_?(more|next(_?page)?)|more|next(_?(page|cursor|offset|token|page_?token))?")


def page_argument(tool: ToolSpec, shape: Shape) -> str | None:
    """The argument that turns the page, if the tool has one and has given a list."""
    arguments = tool.input_schema.get("properties")
    names = filter(_PAGE_ARGUMENT.fullmatch, arguments if isinstance(arguments, dict) else ())
    return next(names, None) if _holds_a_list(shape) else None


def is_last_page(value: Any) -> bool:
    """Whether the reply itself says that no page follows."""
    if not isinstance(value, dict):
        return False
    parts = [value, *(each for each in value.values() if isinstance(each, dict))]
    signs = [sign for part in parts for key, sign in part.items() if _WHAT_FOLLOWS.fullmatch(key)]
    return bool(signs) and not any(signs)


def _holds_a_list(shape: Shape, depth: int = 0) -> bool:
    def inner(form: Shape) -> list[Shape]:
        return [form["contentSchema"]] if "contentSchema" in form else [*form.get("properties", {}).values()]

    return any(
        form["type"] == "array" or (depth < 2 and any(_holds_a_list(each, depth + 1) for each in inner(form)))
        for form in forms_of(shape)
    )
