"""How a text is parsed and formatted, in a form that does not depend on the names of the parser's classes.

`plans-1.jsonl.xz` holds the texts of the first release's tests, docs, examples and benchmarks, each with what that
release made of it. Never record it again with later code.
"""

import hashlib
import json
import lzma
from dataclasses import MISSING, fields, is_dataclass
from pathlib import Path

from paws_aol import expressions as ex
from paws_aol.aol_parser import parse_plan
from paws_aol.formatter import format_text
from paws_aol.outline import names_in
from paws_aol.unparse import show_condition, show_value
from paws_schemas.diagnostics import PlanError

RECORD = Path(__file__).with_name("plans-1.jsonl.xz")
SUB_PLAN = "PROVIDER\nUSER INPUTS\nWORKFLOW LOGIC\nFINISH"


def recorded():
    return [json.loads(line) for line in lzma.decompress(RECORD.read_bytes()).splitlines()]


def reading(text, **options):
    """Digests of the plan and of its formatted text, or the line and code of each problem."""
    try:
        plan = parse_plan(text, lambda path: SUB_PLAN, **options)
    except PlanError as error:
        return {"refused": [[problem.line, problem.code] for problem in error.diagnostics]}
    return {"parsed": _digest(_plain(plan)), "formatted": _digest(format_text(text))}


def _plain(node):
    if isinstance(node, ex.Value | ex.Condition):
        shown = show_value(node) if isinstance(node, ex.Value) else show_condition(node)
        # The names tell an insertion from a plain brace, whether or not that is shown with its escape.
        return [shown.replace("\\{", "{"), list(names_in(node)), node.line, node.column]
    if is_dataclass(node):
        # A field that a later release adds has its default here, and is left out.
        return {
            each.name: _plain(getattr(node, each.name))
            for each in fields(node)
            if each.name not in ("text", "sub_plans", "language")
            and (each.default is MISSING or getattr(node, each.name) != each.default)
        }
    return [_plain(each) for each in node] if isinstance(node, tuple) else node


def _digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:10]
