import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paws.security.masking import Masker
from paws.validator.embedded_data import Misread
from paws.validator.read_as import read_as
from tests.support.replies import received, reply

AB = [{"a": 1, "b": "x"}, {"a": 2, "b": None}]
TABLE = json.dumps(
    {"success": True, "columns": ["a", "b"], "columnTypes": ["INT", "TEXT"], "rows": [[1, "x"], [2, None]]}
)
FILE = {
    "type": "resource",
    "resource": {"uri": "repo://a.json", "mimeType": "application/json", "text": '{"v": "1.2"}'},
}
PICTURE = {"type": "image", "data": "AAAA", "mimeType": "image/png"}


def evaluated(result):
    return f"### Result\n{result}\n### Ran Playwright code\n```js\nawait page.evaluate('() => ({{rows: []}})');\n```"


async def read(kind, wire, *empty_if, **more):
    result = await received(wire, **more)
    return read_as(kind, result.value, result.reply or {}, empty_if)


@pytest.mark.parametrize(
    "wire",
    [
        json.dumps(AB),
        repr(AB),
        repr(tuple(AB)),
        "\r\n".join(map(json.dumps, AB)),
        reply(*map(json.dumps, AB)),
        reply("Found 2 rows.", *map(json.dumps, AB)),
        reply("Here they are", json.dumps(AB)),
        reply(json.dumps(AB), content=json.dumps(AB)),
        reply(content=reply(*map(json.dumps, AB))["content"]),
        reply("Two rows", result=AB),
        reply(TABLE, result=TABLE),
        reply(columns=[{"name": "a"}, {"name": "b"}], data=[[1, "x"], [2, None]]),
        reply(total=2, items=AB, next_cursor=None, errors=[]),
        reply("fetched it", {"type": "resource", "resource": {"uri": "a://b", "text": json.dumps(AB)}}),
        json.dumps({"query": "x", "people": AB}),
        json.dumps({"id": "search-1", "results": AB}),
        json.dumps({"status": "ok", "data": {"issues": AB}}),
        json.dumps({"result": repr(AB)}),
        evaluated(json.dumps(AB, indent=2)),
        evaluated(json.dumps(json.dumps(AB))),
        f"Results [see note 1]:\n\n```json\n{json.dumps(AB, indent=1)}\n```\n[Docs](page.md)",
        f"# Rows\n{json.dumps(AB[0])}\n{json.dumps(AB[1])}\n\nDone.",
        f"Query returned 2 rows: {AB!r}",
    ],
)
async def test_the_same_rows_are_read_from_each_wrapping(wire):
    assert await read("list", wire) == AB


@pytest.mark.parametrize(
    ("kind", "wire", "value"),
    [
        ("list", reply(), []),
        ("list", "[]", []),
        ("list", reply(result=[]), []),
        ("list", '{"columns": ["a"], "rows": []}', []),
        ("list", "| a |\n|---|", []),
        ("list", '{"id": 1}', [{"id": 1}]),
        ("list", '{"id": 1, "tags": ["x", "y"]}', [{"id": 1, "tags": ["x", "y"]}]),
        ("list", reply("apple", "007"), ["apple", "007"]),
        ("list", reply("1", "2"), [1, 2]),
        (
            "list",
            "## Sheet\n| Field | Value |\n| --- | --- |\n| Vendor | Globex |",
            [{"Field": "Vendor", "Value": "Globex"}],
        ),
        ("list", "| | |\n|-|-|\n|a|b|\n|x\\|y|", [{"a": "x|y", "b": ""}]),
        ("list", '{"columns": ["a", "a"], "rows": [[1, 2]]}', [{"a": 1, "a_2": 2}]),
        ("list", "[(1,), (2, 'None')]", [[1], [2, "None"]]),
        (
            "list",
            "[{1: Decimal('2.50'), 'd': datetime.date(2026, 3, 1), "
            "'t': datetime.datetime(2026, 3, 1, 9, 0, tzinfo=datetime.timezone.utc)}]",
            [{"1": 2.5, "d": "2026-03-01", "t": "2026-03-01T09:00:00Z"}],
        ),
        (
            "record",
            evaluated('{\n  "rows": [{"sku": "a"}],\n  "more": false\n}'),
            {"rows": [{"sku": "a"}], "more": False},
        ),
        ("record", "[{'id': 1}]", {"id": 1}),
        ("record", '{"columns": ["a"], "rows": [[1]]}', {"a": 1}),
        ("record", "|a|\n|-|\n|x|", {"a": "x"}),
        ("record", reply("fetched a.json", FILE), {"v": "1.2"}),
        ("number", " -9.50\n", -9.5),
        ("number", "[{'count(*)': 6}]", 6),
        ("number", reply(result='{"columns": ["n"], "rows": [["2.50"]]}'), 2.5),
        ("number", evaluated("3"), 3),
        ("boolean", "True", True),
        ("boolean", "[{'exists': 0}]", False),
        ("boolean", evaluated("false"), False),
        ("date", "5 March 2026", "2026-03-05"),
        ("date", "[{'max(due)': '2026-03-05'}]", "2026-03-05"),
        ("text", "1.10", "1.10"),
        ("text", "[{'name': \"O'Hara\"}]", "O'Hara"),
        ("text", evaluated('"a\\n### b"'), "a\n### b"),
        ("text", reply("[1, 2]\n", content="[1, 2]\n"), "[1, 2]\n"),
        ("text", '{"version":  1.10}', '{"version":  1.10}'),
        (
            "text",
            "# Paper\n## Results\n42\n## Notes\n```json\n[1]\n```",
            "# Paper\n## Results\n42\n## Notes\n```json\n[1]\n```",
        ),
        ("text", reply("one", "two"), "one\ntwo"),
        ("text", reply("Sunny", sky="clear", degrees=20), "Sunny"),
        ("reply", reply("Sunny", result=3), {"text": "Sunny", "data": {"result": 3}, "resources": [], "files": []}),
        ("reply", '{"a":1}', {"text": '{"a":1}', "data": None, "resources": [], "files": []}),
    ],
)
async def test_a_reply_becomes_the_kind_named(kind, wire, value):
    assert json.dumps(await read(kind, wire)) == json.dumps(value)


@pytest.mark.parametrize(
    ("kind", "wire", "why"),
    [
        ("list", "Nothing matched.", "it is prose. The reply was: Nothing matched."),
        ("list", "No results [404]\nSee [1] for details.\n[1]", "prose"),
        ("list", reply("No results were found.", "Try another word."), "prose"),
        ("list", reply(content="[FILE] a.txt\n[DIR] b"), "prose"),
        ("list", evaluated("undefined"), "prose"),
        ("list", evaluated('{"a": 1}'), "holds no list"),
        ("list", '{"message": "No results", "total": 0}', "holds no list"),
        ("list", '{"error": "Not allowed", "items": []}', "reports an error"),
        ("list", '{"entities": [1], "relations": []}', "several lists: entities, relations"),
        ("list", '{"columns": ["a"], "rows": [[1]], "truncated": true}', "truncated"),
        ("list", "[{'a': 1}]\n(Output truncated after 1 row)", "truncated"),
        ("list", '[\n{"a": 1},\n{"a": 2}\n', "cut short"),
        ("list", '{"a": 1}\n{"a": 2}\n{"a', "cut short"),
        ("list", "[{'a': inf}]", "not plain JSON values"),
        ("list", "[{'a': __import__('os').getcwd()}]", "not plain JSON values"),
        ("list", "|a|\n|-|\n|x|\n\n|b|\n|-|\n|y|", "2 separate pieces"),
        ("list", "|a|\n|-|\n|x|y|", "2 cells under 1 columns"),
        ("list", "null", "it is nothing"),
        ("record", repr(AB), "list of 2 items"),
        ("record", TABLE, "list of 2 items"),
        ("record", '{"columns": ["a"], "rows": []}', "empty"),
        ("record", reply(), "empty"),
        ("number", "There are 6 rows.", "it is text"),
        ("number", "1,234", "no separators"),
        ("number", "NaN", "it is text"),
        ("number", "[{'sum': None}]", "it is nothing"),
        ("number", '{"a": 1, "b": 2}', "2 fields"),
        ("boolean", "2", "true or false"),
        ("date", "03/06/2026", "03/06/2026"),
        ("text", "[]", "empty"),
        ("text", repr(AB), "list of 2 items"),
    ],
)
async def test_a_reply_of_another_kind_is_refused_with_why(kind, wire, why):
    with pytest.raises(Misread) as refusal:
        await read(kind, wire)
    assert why in str(refusal.value)


async def test_only_the_words_named_make_an_empty_list():
    assert await read("list", "No  events found\nfor 1 March.", "nothing", "no events found") == []
    assert await read("list", '{"note": "No events found"}', "No events found") == []
    assert await read("list", '[{"id": 1, "title": "No events found"}]', "No events found") != []
    assert await read("list", evaluated('["a"]'), "rows: []") == ["a"]
    with pytest.raises(Misread):
        await read("list", "Please log in.", "No events found", "")


async def test_the_whole_reply_is_given_unmixed_and_masked(tmp_path):
    masker = Masker()
    masker.add("KEY", "hush-hush")
    whole = await read("reply", reply("fetched hush-hush", FILE, PICTURE), workspace=tmp_path, masker=masker)
    assert whole | {"files": [file["size"] for file in whole["files"]]} == {
        "text": "fetched [paws-secret:KEY]",
        "data": None,
        "resources": [{"uri": "repo://a.json", "mime_type": "application/json", "text": '{"v": "1.2"}'}],
        "files": [3],
    }


WORDS = st.text("aNone'\"\\\n(),:[]{}é \u2028")
CELLS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | WORDS


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(
    st.lists(st.dictionaries(WORDS, CELLS | st.lists(CELLS), max_size=3), max_size=3),
    st.sampled_from([repr, json.dumps]),
)
def test_any_rows_come_back_from_python_and_json_text(rows, write):
    assert read_as("list", write(rows), {}) == read_as("list", f"Rows\n\n{write(rows)}\n\nThe end.", {}) == rows


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(
    st.lists(st.sampled_from([*"[]{}()'\",:|-\n 1a", "```", "### Result\n", "None", "date(", '"result"'])).map("".join)
)
def test_any_text_gives_the_kind_or_a_reason(text):
    for kind, kinds in {"list": list, "record": dict, "number": int | float, "text": str}.items():
        try:
            assert isinstance(read_as(kind, text, {}), kinds)
        except Misread as refusal:
            assert "The reply was" in str(refusal)


@pytest.mark.parametrize(
    ("words", "is_error"),
    [
        ("Error: Only SELECT queries are allowed", True),
        ("Database error: no such table: nope", True),
        ("Error executing query: timeout", True),
        ("MCP error -32602: Invalid arguments", True),
        ("❌ **GitHub API Error:** rate limited", True),
        ("sqlite3.OperationalError: locked", True),
        ("Failed to send the mail: no such mailbox", True),
        ("Traceback (most recent call last):\n" + "  File x\n" * 900, True),
        ("Error rate: 2%", False),
        ("Standard error: 0.3", False),
        ("Errors: 0", False),
        ("Error: none", False),
        ("The log says\nError: disk full", False),
        ("ERROR: disk full\n" + "INFO: trying again\n" * 900, False),
        (reply("Error: x", content="Error: x"), False),
    ],
    ids=lambda value: str(value)[:30],
)
async def test_a_bare_error_is_told_from_a_result(words, is_error):
    assert bool((await received(words)).error) == is_error
