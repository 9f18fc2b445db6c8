"""Warns of braces in a text that stay plain, but look as if they were meant to insert a value."""

import re

from paws_aol import expressions as ex
from paws_aol.checker.findings import Findings, clip
from paws_aol.checker.scope import Scope
from paws_aol.function_hints import hint_for
from paws_aol.functions import FUNCTIONS, SPELLINGS
from paws_common.text import truncate

_IF_MEANT = "If it is meant to stay, write \\{ for the brace."
# What other languages write after a name.
_AFTER_A_NAME = (
    (r"\s*$", "Remove the spaces inside the braces."),
    (r":[\d.,<>%]", "To format a value, write `fixed(x, 2)`, `format_number(x, 2)`, `pad(x, 3)` or `format_time`."),
    (r"\(|\s*\|", "A function stands before its value, as in `lowercase(x)`."),
    (r"\s*(\?|[<>]|[=!]=|if\b|or\b)", "Write `(a IF condition OTHERWISE b)` or `default(x, fallback)`."),
    (r"\s*[-+*/%\[]", "SET a name to it first, and the checker will say what is wrong."),
)


def check_plain_braces(braces: ex.PlainBraces, scope: Scope, findings: Findings) -> None:
    written, hint = braces.written, ""
    if call := re.match(r"\s*(\w+)\((.*)", written):
        if any(map(scope.is_visible, re.findall(r"\w+", call[2]))):
            function = FUNCTIONS.get(SPELLINGS.get(call[1].lower(), ""))
            hint = f"Write `{function.signature}`, with no spaces round it." if function else hint_for(call[1])
    elif (name := re.match(r"\s*(\w+)(?:\.\w+)*", written)) and scope.is_visible(name[1]):
        hint = next((hint for pattern, hint in _AFTER_A_NAME if re.match(pattern, written[name.end() :], re.I)), "")
    if hint:
        _warn(braces, f"`{{{truncate(written, 80)}}}` is not a value", hint, findings)


def check_plain_insertion(insertion: ex.Insertion, scope: Scope, findings: Findings) -> None:
    # Such as {font-size} or {yes/no}.
    if re.fullmatch(r"[-/\w]+", insertion.written) and not any(map(scope.is_visible, insertion.names)):
        return
    unseen = next(name for name in insertion.names if not scope.is_visible(name))
    cause = f"`{unseen}` in `{{{clip(insertion.written)}}}` has no value here"
    _warn(insertion, cause, scope.near(unseen), findings)


def _warn(node: ex.Node, cause: str, hint: str, findings: Findings) -> None:
    findings.warning(
        node, "plain_braces", f"{cause}, so the braces stay in the text as they are.", f"{hint} {_IF_MEANT}"
    )
