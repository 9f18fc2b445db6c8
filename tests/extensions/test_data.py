import json
from pathlib import Path

import pytest

from paws_extensions.data import patterns
from paws_extensions.data.server import server
from tests.support.extension_calls import Caller

ORDERS = [
    {"who": {"town": "Ålesund"}, "status": "paid", "total": 0.1},
    {"who": {"town": "Bergen"}, "status": "open", "total": 120},
    {"who": {"town": "Ålesund"}, "status": "paid", "total": 0.2},
    {"who": {"town": "Oslo"}, "status": "open"},
]


@pytest.fixture
def call(tmp_path):
    return Caller(server, tmp_path)


@pytest.mark.parametrize(
    ("tool", "arguments", "value"),
    [
        ("query", {"data": ORDERS, "expression": "[?total > `100`].who.town"}, ["Bergen"]),
        ("query", {"data": ORDERS, "expression": "sum([?status == 'paid'].total)"}, 0.3),
        ("query", {"data": json.dumps(ORDERS), "expression": "[9]"}, None),
        ("split", {"text": "a\r\n\r\n b \r\n"}, ["a", "b"]),
        ("split", {"text": "[1,,2]", "separator": ",", "trim": False}, ["[1", "", "2]"]),
        ("join", {"items": ["a", 2, None, {"é": True}], "separator": "; "}, 'a; 2; {"é": true}'),
        ("join", {"items": ORDERS[:2], "field": "who.town"}, "Ålesund\nBergen"),
        ("match", {"text": "a1\nb22", "pattern": r"\d+$"}, ["1", "22"]),
        ("match", {"text": "A1 b22", "pattern": r"a(\d+)", "ignore_case": True}, ["1"]),
        ("match", {"text": "a1", "pattern": r"(\w)(\d)"}, [["a", "1"]]),
        ("match", {"text": "a1", "pattern": r"(?P<n>\d)"}, [{"n": "1"}]),
        ("match", {"text": "a1", "pattern": r"\w{64}-\w{64}-\w{64}-\w{64}"}, []),
        ("replace", {"text": "a1", "pattern": r"(\d)", "replacement": r" C:\new $5 \1"}, r"a C:\new $5 1"),
        ("replace", {"text": '{"a": 1.5}', "pattern": ".", "replacement": r"\1", "literal": True}, r'{"a": 1\15}'),
        ("sum", {"items": ORDERS, "field": "total"}, 120.3),
        ("sum", {"items": [19.99] * 1000}, 19990),
        ("sum", {"items": ["1.234,50 €", "1.000", "(0,50)", "n/a"]}, 2234),
        ("sum", {"items": ["1,234"], "decimal": "."}, 1234),
        ("sum", {"items": [], "field": "total"}, 0),
        ("sort", {"items": ["p10", None, "Émile", "P2", "Ada"]}, ["Ada", "Émile", "P2", "p10", None]),
        ("sort", {"items": ORDERS, "by": "total", "descending": True}, [ORDERS[i] for i in (1, 2, 0, 3)]),
        ("sort", {"items": ["100.00", "9.50", -3, "", "-20", "9.125"]}, ["-20", -3, "9.125", "9.50", "100.00", ""]),
        ("sort", {"items": [True, False]}, [False, True]),
        ("query", {"data": [0.1, 0.2], "expression": "avg(@)"}, 0.15),
        (
            "to_markdown",
            {"items": [{"a": "x|y", "n": 1}, {"n": "5%"}]},
            "| a | n |\n| --- | ---: |\n| x\\|y | 1 |\n|  | 5% |\n",
        ),
        ("to_markdown", {"items": [], "columns": ["a"]}, "| a |\n| --- |\n"),
        ("parse_json", {"text": '\ufeff```json\n{"a": "1"}\n```'}, {"a": "1"}),
        ("parse_json", {"text": '{"a": 1}\r\n\r\n{"a": 2}\r\n'}, [{"a": 1}, {"a": 2}]),
    ],
)
async def test_a_tool_gives_a_plain_value(call, tool, arguments, value):
    assert await call(tool, **arguments) == value


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("query", {"data": ORDERS, "expression": "[?total > 100]"}, "write numbers as `10`"),
        ("query", {"data": ORDERS, "expression": "[?status > `1`]"}, "The query failed"),
        ("match", {"text": "a", "pattern": "(a"}, "not a regular expression"),
        ("match", {"text": "a", "pattern": "((a{100}){100}){100}"}, "repeats too much"),
        ("replace", {"text": "a", "pattern": "a", "replacement": r"\2"}, "no group 2"),
        ("sum", {"items": ORDERS, "field": "Total"}, "who, status, total"),
        ("sum", {"items": [1, "about 2"]}, "Item 2 is about 2"),
        ("sum", {"items": [True]}, "not a number"),
        ("sum", {"items": ["1,234"]}, "could be 1234 or 1.234"),
        ("sum", {"items": ["$1", "€1"]}, "$ and €"),
        ("sort", {"items": [1, "a"]}, "one kind"),
        ("parse_json", {"text": '{\n"a": 1,\n}'}, "JSON at line"),
        ("parse_json", {"text": '{"a": 1, "a": 2}'}, "two values for 'a'"),
        ("parse_json", {"text": "[NaN]"}, "NaN"),
        ("parse_json", {"text": "1 2"}, "More follows"),
        ("parse_json", {"text": r'"\ud83d"'}, "other half"),
        ("query", {"data": [], "expression": "&a"}, "The query failed"),
        ("match", {"text": "a", "pattern": "(?V0)(?V1)a"}, "not a regular expression"),
        ("parse_json", {"text": " "}, "empty"),
        ("parse_json", {"text": "[" * 300 + "]" * 300}, "nested"),
        ("parse_json", {"text": "[" * 100_000}, "nested"),
        ("parse_json", {}, "one of path and text"),
        ("parse_json", {"path": "../a.json"}, "folders.read"),
        ("write_json", {"path": "../a.json", "data": 1}, "folders.write"),
    ],
)
async def test_bad_input_is_refused_with_its_cause(call, tool, arguments, words):
    assert words in await call.refusal(tool, **arguments)


@pytest.mark.parametrize(("tool", "more"), [("match", {}), ("replace", {"replacement": ""})])
async def test_a_pattern_that_would_run_for_years_is_stopped(call, monkeypatch, tool, more):
    monkeypatch.setattr(patterns, "SECONDS_TO_MATCH", 0.05)
    assert "took over" in await call.refusal(tool, text="a" * 80 + "!", pattern="^(a|aa)+$", **more)


async def test_times_are_sorted_by_instant_and_one_with_no_offset_is_in_the_zone_of_paws(call, monkeypatch):
    times = ["2026-03-01T09:00:00+01:00", "2026-03-01 03:15", "2026-03-01T08:30:00Z"]
    monkeypatch.setenv("PAWS_TIMEZONE", "America/New_York")
    assert await call("sort", items=times[::-1]) == times


async def test_groups_come_in_order_of_first_appearance(call):
    groups = await call("group", items=ORDERS, by="who.town")
    assert [(group["key"], group["count"]) for group in groups] == [("Ålesund", 2), ("Bergen", 1), ("Oslo", 1)]
    assert groups[0]["items"] == [ORDERS[0], ORDERS[2]]


@pytest.mark.parametrize("data", [ORDERS, '{"a": 1}', "null", 12345678901234567890])
async def test_written_json_is_read_back_the_same(call, data):
    file = await call("write_json", path="out/a.json", data=data)
    assert json.loads(Path(file["path"]).read_bytes()) == await call("parse_json", path=file["path"]) == data
