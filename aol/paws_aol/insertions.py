"""Tells the braces in a text that insert a value from those that belong to CSS, JSON, code or a pattern."""

import re

from paws_aol import expressions as ex
from paws_aol.grammar import Syntax, kind
from paws_aol.outline import names_in, nodes_in

_REFERENCE_PREFIXES = ("first", "last", "count", "size", "duration", "width", "height")
_QUOTED = re.compile(r"""\\"((?:(?!\\").)*)\\"|"(?:\\.|[^"\\])*"|'([^'"]*)'""")


def is_reference(syntax: Syntax) -> bool:
    """A name, with its fields and these prefixes. It is always inserted, so an unknown name in it is an error."""
    if syntax.lone:
        return _is_name(syntax.lone)
    if len(syntax.operands) != 1 or syntax.condition:
        return False
    operand = syntax.operands[0]
    prefixes = [each.function.token.lower() for each in operand.prefixes if kind(each) != "Item"]
    if any(member.value for member in operand.members) or not set(prefixes) <= set(_REFERENCE_PREFIXES):
        return False
    return bool(operand.members or operand.prefixes) if kind(operand.atom) == "Group" else _is_name(operand.atom)


def is_worth_inserting(value: ex.Value, written: str) -> bool:
    """`{[a]}` and `{ a }` are code, `{2}` is part of a pattern, and `{1-5}` is prose."""
    if isinstance(value, ex.ListOf | ex.RecordOf | ex.Text | ex.Number | ex.Constant) or written[0].isspace():
        return False
    calls = any(isinstance(node, ex.Apply | ex.Choice) for node in nodes_in(value))
    return calls or any(names_in(value)) or bool(re.search(r" [-+*/] ", written))


def with_plain_quotes(written: str) -> str:
    """Inside a text, people put a text between \\" or single quotes too."""
    return _QUOTED.sub(lambda found: found[0] if found[0][0] == '"' else f'"{found[1] or found[2] or ""}"', written)


def _is_name(syntax: Syntax) -> bool:
    return kind(syntax) == "Name" and syntax.token.lower() not in ex.CONSTANTS
