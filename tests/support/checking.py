"""Checks plans that are written as a few lines of logic."""

from paws_aol.aol_parser import parse_plan
from paws_aol.checker.check import check_plan
from tests.support.catalogs import CATALOG

ORDERS = "Step 100: List\nUSE shop.list_orders\nSAVE AS found\n"


def plan_text(logic, inputs="", provider="shop: execute"):
    """With one line each of inputs and provider, the logic starts on line 6."""
    return f"PROVIDER\n{provider}\nUSER INPUTS\n{inputs}\nWORKFLOW LOGIC\n{logic}\n"


def parsed(logic, files=None, **sections):
    return parse_plan(plan_text(logic, **sections), (files or {}).__getitem__)


def problems(logic, catalog=CATALOG, **more):
    return check_plan(parsed(logic, **more), catalog)


def codes(logic, **more):
    return [problem.code for problem in problems(logic, **more)]


def only_problem(logic, **more):
    """Its code, message and hint as one text."""
    (problem,) = problems(logic, **more)
    return f"[{problem.code}] {problem.message} {problem.hint}"
