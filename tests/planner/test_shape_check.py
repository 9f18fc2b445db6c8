import pytest

from paws.planner.shape_check import check_against_shapes
from paws.planner.shapes import merged, shape_of
from paws_aol.aol_parser import parse_plan
from paws_aol.checker.check import check_plan
from paws_schemas.catalog import ToolSpec
from tests.support.catalogs import catalog_of, extension
from tests.support.engine import plan

ROWS = [{"id": 1, "name": "a"}]
NAMES = "SET names TO [row.{} FOR EACH row IN found]"


def warnings(replies, clauses, use, arguments=()):
    schema = {"type": "object", "properties": {name: {} for name in arguments}}
    tool = ToolSpec(name="find", input_schema=schema, seen=merged(map(shape_of, replies)))
    catalog = catalog_of(extension("t", tool))
    parsed = parse_plan(
        plan(f"Step 1: Once\nREPEAT 1 TIMES\nStep 2: Find\nUSE t.find\n{clauses}\nSAVE AS found\n{use}\nEND")
    )
    found = check_plan(parsed, catalog)
    assert found == []
    return [each.message for each in check_against_shapes(parsed, catalog, found) if each.severity == "warning"]


@pytest.mark.parametrize(
    ("reply", "clauses"),
    [(ROWS, ""), (ROWS, "READ AS list"), (repr(ROWS), "READ AS list"), ({"total": 1, "items": ROWS}, "READ AS list")],
)
def test_a_field_that_no_reply_had_is_warned_of(reply, clauses):
    assert warnings([reply], clauses, NAMES.format("name")) == []
    assert warnings([reply], clauses, NAMES.format("nmae")) == ["Going by earlier replies: `row` has no field `nmae`."]


def test_text_that_only_holds_a_list_is_not_taken_for_one():
    (warning,) = warnings([repr(ROWS)], "", NAMES.format("name"))
    assert "`found` is text" in warning


@pytest.mark.parametrize(
    ("clauses", "count"), [("", 1), ("READ AS list", 1), ('READ AS list, EMPTY IF "None"', 0), ("READ AS text", 0)]
)
def test_a_tool_that_has_answered_in_words_must_be_allowed_for(clauses, count):
    assert len(warnings([ROWS, "None found."], clauses, "")) == count


def test_a_list_from_a_tool_that_has_pages_may_be_the_first_page():
    assert warnings([ROWS], "", "", ["page"]) == ["`t.find` takes `page`, so this step may get only the first page."]
    assert warnings([ROWS], "WITH page: 1", "", ["page"]) == []
    assert warnings([ROWS[0]], "", "", ["page"]) == []


def test_a_reply_whose_data_is_wrapped_out_of_sight_is_not_judged():
    assert warnings([{"content": repr(ROWS)}], "READ AS list", NAMES.format("name")) == []
