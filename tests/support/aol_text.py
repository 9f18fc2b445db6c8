"""Short ways to write AOL in tests."""

from pathlib import Path

import pytest

from paws_aol.aol_parser import parse_plan
from paws_schemas.diagnostics import PlanError

PLANS = Path(__file__).parents[1] / "aol" / "plans"
HARBOUR = (PLANS / "harbour.aol").read_text(encoding="utf-8")
EVERYTHING = (PLANS / "everything.aol").read_text(encoding="utf-8")


def plan_text(logic="FINISH", inputs="", provider=""):
    """With no inputs and no provider, the logic starts on line 4."""
    return "\n".join(part for part in ("PROVIDER", provider, "USER INPUTS", inputs, "WORKFLOW LOGIC", logic) if part)


def parse_with_any_sub_plan(source):
    return parse_plan(source, lambda path: plan_text())


def steps_of(logic):
    return parse_plan(plan_text(logic)).steps


def value_of(written):
    return steps_of(f"SET x TO {written}")[0].body.value


def condition_of(written):
    return steps_of(f"Step 1: Check\nCHECK {written}")[0].body.checks[0]


def problems_in(source, read=None):
    with pytest.raises(PlanError) as raised:
        parse_plan(source, read)
    return raised.value.diagnostics
