import re

import pytest

from paws_aol.formatter import format_text
from paws_schemas.diagnostics import PlanError
from tests.support.aol_text import EVERYTHING, HARBOUR, plan_text

UNTIDY = """```aol
provider:   # who
Files : READ ONLY
limit 5 CALLS
user inputs
RESOURCE With : REQUIRED
workflow logic
# the first
step 1 :Use # it
use Files.Read
with Use : FIRST OF With [ 0 ] . Size+1kb , b : { a:TRUE,c : “{ a }” }, # last
if IT FAILS then RETRY TWICE WITH seed + 1
if With IS A PNG FILE then:
wait(1+2)*3SECONDS
# no more
end
# the end
```"""
TIDY = """PROVIDER  # who
  Files: read-only
  LIMIT 5 calls

USER INPUTS
  resource With: required

WORKFLOW LOGIC
  # the first
  Step 1: Use # it
    USE Files.Read
    WITH Use: first of With[0].Size + 1 KB, b: {a: true, c: "{ a }"}  # last
    IF it fails THEN retry twice with seed+1

  IF With is a PNG file THEN
    WAIT (1 + 2) * 3 seconds
    # no more
  END

# the end
"""


def test_layout_and_keywords_are_tidied_and_names_and_comments_stay():
    assert format_text(UNTIDY) == TIDY


@pytest.mark.parametrize("text", [HARBOUR, EVERYTHING, TIDY], ids=["harbour", "everything", "tidy"])
def test_a_canonical_plan_stays_as_it_is(text):
    assert format_text(text) == text


def test_a_flattened_plan_gets_its_layout_back():
    assert format_text(re.sub(r"\n\s+", "\n", HARBOUR).encode("utf-16")) == HARBOUR


def test_a_comment_below_a_stray_comma_goes_with_the_next_step():
    formatted = format_text(plan_text("Step 1: Call\nUSE x.y\nWITH a: 1,\n# then\nStep 2: Rest"))
    assert formatted.endswith("    WITH a: 1\n\n  # then\n  Step 2: Rest\n")


def test_a_plan_whose_meaning_would_change_is_left_as_it_is():
    text = plan_text(r'SET a TO {“pattern”: "\bword"}')
    assert format_text(text) == text


def test_a_faulty_plan_is_not_formatted():
    with pytest.raises(PlanError, match="plan:4:"):
        format_text(plan_text("WAIT"))
