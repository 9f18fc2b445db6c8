"""Values that would be wrong in silence are right, refused or warned of."""

import pytest

from paws.client.observation import parse_observation
from paws.security.masking import Masker
from paws.service.trying import try_tool
from tests.support.engine import plan

NOON = '"2026-03-10 12:00"'


async def result_of(engine, written, inputs=""):
    return await engine.run(plan(f"SET v TO {written}\nRESULT v: v", inputs=inputs))


@pytest.mark.parametrize(
    ("name", "given", "unit"), [("days", 30, "day"), ("grace_hours", 900, "hour"), ("leadMinutes", 45, "minute")]
)
async def test_a_count_of_larger_units_is_not_taken_for_seconds(engine, name, given, unit):
    status = await result_of(engine, f"{NOON} - {name}", f"{name}: {given}")
    assert f"`{name} * 1 {unit}`" in status.questions[0].message


@pytest.mark.parametrize(
    ("amount", "inputs", "warned"),
    [
        ("age", "age: 30", True),
        ("minutes", "minutes: 60", True),
        ("holidays", "holidays: 3", True),
        ("age * 1 day", "age: 30", False),
        ("gap", "gap: 10 minutes", False),
        ("days", "days: 2 days", False),
        ("wait_seconds", "wait_seconds: 7", False),
    ],
)
async def test_a_time_moved_by_a_bare_number_is_warned_of(engine, amount, inputs, warned):
    status = await result_of(engine, f"{NOON} - {amount}", inputs)
    assert (status.state, ["Say which unit" in each for each in status.warnings]) == ("succeeded", [True] * warned)


@pytest.mark.parametrize(
    "ordered",
    [
        ["-$20.00", "$9.50", "$100.00"],
        ["950.00", "1,200.00"],
        ["9,50 €", "950,00 €", "1.200,00 €"],
        ["9%", "10%"],
        ["1.10.0", "1.9.0"],
    ],
)
async def test_amounts_are_ordered_by_value_and_other_texts_as_text(engine, ordered):
    logic = "RESULT sorted: sort of reverse of v, holds: (true IF last of v is more than first of v OTHERWISE false)"
    status = await engine.run(plan(f"FINISH\n{logic}", inputs="v: required list"), inputs={"v": ordered})
    assert status.results == {"sorted": ordered, "holds": True}


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ('max([a, "9", ""])', "empty"),
        ('sort(["${a}", "€9"])', "currencies"),
        ('(1 IF "1,200" is more than a OTHERWISE 0)', "marks decimals"),
    ],
)
async def test_amounts_with_no_sure_order_are_refused(engine, written, cause):
    assert cause in (await result_of(engine, written, 'a: "10"')).questions[0].message


@pytest.mark.parametrize(
    "reply",
    [
        {"content": [{"type": "text", "text": '{"mean": NaN}'}]},
        {"content": [{"type": "text", "text": '{"mean": 1e999}'}]},
        {"structuredContent": {"mean": float("-inf")}},
    ],
)
async def test_a_number_that_json_cannot_hold_is_warned_of(engine, reply):
    engine.tools.add("stats", lambda call: parse_observation(reply, call, Masker()), read_only=True)
    status = await engine.run(plan("Step 1: Look\nUSE t.stats\nSAVE AS v\nRESULT v: v"))
    assert status.results == {"v": {"mean": None}}
    assert ["NaN or infinity" in each for each in status.warnings] == [True]


@pytest.mark.parametrize(("tool", "warned"), [("read_query", True), ("listTables", True), ("write_query", False)])
async def test_a_dry_run_says_how_an_unmarked_read_can_be_made(engine, tool, warned):
    engine.tools.script(tool, [])
    status = await engine.run(plan(f"Step 1: Go\nUSE t.{tool}"), dry_run=True)
    assert (["mcpServers.t.readOnlyTools" in each for each in status.warnings], engine.tools.calls) == (
        [True] * warned,
        [],
    )


async def test_a_trial_names_columns_sends_null_and_knows_a_last_page(engine):
    schema = {"type": "object", "properties": {"cursor": {"type": ["string", "null"]}}}
    pages = ({"rows": [{"vendor": "a", "iban": "b"}], "next_cursor": cursor} for cursor in ("c", None))
    engine.tools.script("find", *pages, read_only=True, schema=schema)
    engine.service.hurried = True  # no server has to start
    first, last = [await try_tool(engine.service, "t.find", {"cursor": cursor}) for cursor in (None, "c")]
    assert engine.tools.made() == [{"cursor": None}, {"cursor": "c"}]
    assert first.shape == "{rows: [{vendor, iban}], next_cursor}"
    assert ["one page of many" in each.next for each in (first, last)] == [True, False]
