"""Every function of AOL. The parser, checker, evaluator, brief, GBNF grammar and manual all read this one table."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from paws_aol.shapes import ANY_LIST, NUMBER, UNKNOWN, Shape, items_of
from paws_aol.values import is_number, path_of
from paws_schemas.facts import FileQuery


@dataclass(frozen=True)
class Parameter:
    wanted: str
    shape: Shape
    read: Callable[[Any], Any]
    """Gives the argument as the function takes it, or None if it is of another kind."""


@dataclass(frozen=True)
class Function:
    signature: str
    """Each parameter is named after its row of PARAMETERS."""
    gives: Shape | Callable[..., Shape]
    meaning: Callable[..., Any]
    """Pure. To learn about a file it returns a FileQuery, which the run answers."""
    help: str
    picks: bool = False
    """It takes an item from a list, so that `exists` can ask whether there is one."""

    @cached_property
    def parameters(self) -> list[Parameter]:
        return [PARAMETERS[name] for name in re.findall(r"\w+", self.signature)[1:]]


def _only(*types: type) -> Callable[[Any], Any]:
    return lambda found: found if isinstance(found, types) else None


PARAMETERS = {
    "list": Parameter("a list", ANY_LIST, _only(list)),
    "items": Parameter("a list, a record or text", UNKNOWN, _only(list, dict, str)),
    "n": Parameter("a whole number", NUMBER, lambda found: int(found) if is_number(found) and not found % 1 else None),
    "file": Parameter("a file", UNKNOWN, path_of),
}

_TABLE = [
    Function("count(items)", NUMBER, len, "How many items, fields or characters."),
    Function("first(list)", items_of, lambda items: items[0], "The first item.", picks=True),
    Function("last(list)", items_of, lambda items: items[-1], "The last item.", picks=True),
    Function(
        "item(n, list)",
        lambda n, items: items_of(items),
        lambda n, items: items[n - 1 if n > 0 else len(items)],
        "Written `item n of list`, and counted from 1.",
        picks=True,
    ),
    Function("size(file)", NUMBER, partial(FileQuery, "size"), "In bytes."),
    Function("duration(file)", NUMBER, partial(FileQuery, "duration"), "In seconds."),
    Function("width(file)", NUMBER, partial(FileQuery, "width"), "In pixels."),
    Function("height(file)", NUMBER, partial(FileQuery, "height"), "In pixels."),
]
FUNCTIONS = {function.signature.partition("(")[0]: function for function in _TABLE}
PREFIXES = [name for name, function in FUNCTIONS.items() if len(function.parameters) == 1]
"""Those that can be written `name of value`."""
