import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paws.planner.brief import write_brief
from paws.planner.request import PlanRequest
from paws_schemas.catalog import ToolSpec
from tests.support.catalogs import catalog_of, extension, record
from tests.support.checking import ORDERS, codes, only_problem, problems

INPUTS = 'n: 3\nword: "w"\nresource photo: "a.png"\nresource photos: ["a.png"]\nany: required'


def use(tool, clauses):
    return f"{ORDERS}Step 1: Call\nUSE shop.{tool}\n{clauses}"


def with_tool(schema):
    return catalog_of(extension("shop", ToolSpec(name="t", input_schema=schema, output_schema=schema)))


def test_an_unknown_tool_argument_and_value_are_reported_at_once_each_in_its_place():
    found = problems(
        'Step 1: A\nUSE shop.refnd\nStep 2: B\nUSE shop.list_orders\nWITH limt: 3, status: "payed"\nRESULT a: ghost'
    )
    assert [(each.line, each.column, each.code) for each in found] == [
        (7, 5, "unknown_tool"),
        (10, 6, "unknown_argument"),
        (10, 23, "invalid_value"),
        (11, 11, "unknown_name"),
    ]
    assert [each.hint.split("?")[0] for each in found[:3]] == [
        "Did you mean `refund`",
        "Did you mean `limit`",
        "Did you mean `paid`",
    ]


def test_values_given_to_an_unknown_tool_are_still_checked():
    assert codes("Step 1: A\nUSE shop.nope\nWITH a: ghost\nSAVE AS v\nRESULT a: v.b") == [
        "unknown_tool",
        "unknown_name",
    ]


@pytest.mark.parametrize(
    ("tool", "clauses", "said"),
    [
        ("refund", "", "[missing_argument] `shop.refund` needs the argument `order_id`"),
        ("refund", "WITH order_id: nothing", "[missing_argument]"),
        ("refund", "WITH orderid: 1", "[unknown_argument]"),
        ("refund", "WITH order_id: 1.5", "must be a whole number, but it is 1.5"),
        ("refund", 'WITH order_id: "seven"', "must be a whole number"),
        ("refund", "WITH order_id: found", "Did you mean `found.total`?"),
        ("refund", 'WITH order_id: "no. {n}"', "needs a number, but"),
        ("refund", "WITH order_id: 1, note: found.orders", "needs text, but `found.orders` is a list of records"),
        ("list_orders", "WITH limit: 10 * 10", "must be at most 50, but it is 100"),
        ("list_orders", 'WITH status: "x"', 'It must be one of "open", "paid".'),
        ("ship", 'WITH code: "abc"', "matches the pattern ^[A-Z]{2}$"),
        ("ship", "WITH tags: [word, [1]]", "`tags[1]` of `shop.ship` must be text"),
        ("ship", "WITH tags: [word, word, word, word]", "at most 3 items, but it has 4"),
        ("ship", "WITH tags: word", "write `[word]`"),
        ("ship", "WITH tags: found.orders", "needs a list of texts"),
        ("ship", "WITH address: {floor: n}", "needs the field `city`"),
        ("ship", "WITH address: {city: word, flor: n}", "Did you mean `floor`?"),
        ("ship", 'WITH address: {city: word, floor: "top"}', "`address.floor`"),
        ("ship", 'WITH address: {city: "Oslo", floor: "top"}', "`address.floor`"),
        ("ship", "IF it fails THEN retry with cod: word", "[unknown_argument]"),
        ("ship", 'IF it fails THEN retry with code: "abc"', "[invalid_value]"),
        ("ship", "IF it fails THEN retry with code+1", "is not a number"),
        ("ship", "IF it fails THEN retry with seed+1", "[unknown_argument]"),
        ("ship", "IF it fails THEN use shop.refund with note: word", "[missing_argument]"),
        ("list_orders", "WITH limit: 1\nIF it fails THEN use shop.archive", "[arguments_differ]"),
        ("list_orders", "WITH lmit: 1\nIF it fails THEN use shop.archive", "[unknown_argument]"),
        ("ship", "UNDO USING shop.refund", "[missing_argument]"),
        ("ship", "UNDO USING shop.unship", "[unknown_tool]"),
        ("balance", "", "There is `bank.balance`."),
    ],
)
def test_a_faulty_call_is_explained_once(tool, clauses, said):
    assert said in only_problem(use(tool, clauses), inputs=INPUTS)


@pytest.mark.parametrize(
    ("tool", "clauses"),
    [
        ("refund", "WITH order_id: 4 / 2, note: nothing"),
        ("refund", "WITH order_id: any, note: photo"),
        ("refund", 'WITH order_id: n, note: {path: "a.png"}'),
        ("refund", "WITH order_id: n, note: {path: word}"),
        ("refund", "WITH order_id: n, seed: 7\nIF it fails THEN retry with seed+1"),
        ("ship", "WITH tags: photos, address: {city: photo, floor: count of photos}"),
        ("ship", "WITH tags: [photo, word] + photos"),
        ("raw", "WITH anything: 1"),
        ("list_orders", "WITH limit: 1\nIF it fails THEN use shop.archive with year: 2020"),
        ("list_orders", "IF it fails THEN use shop.archive\nIF it still fails THEN retry with limit: 1"),
    ],
)
def test_a_call_that_would_run_is_accepted(tool, clauses):
    assert problems(use(tool, clauses), inputs=INPUTS) == []


@pytest.mark.parametrize(
    "part",
    [
        {"type": "str"},
        {"enum": "abc"},
        {"minLength": "x"},
        {"pattern": "("},
        {"$ref": "#/no"},
        {"$ref": 3},
        "text",
        None,
    ],
)
def test_a_malformed_schema_is_not_held_against_the_plan(part):
    assert codes('Step 1: T\nUSE shop.t\nWITH a: "x"', catalog=with_tool(record(a=part))) == []


def test_a_retry_for_the_whole_plan_must_suit_at_least_one_call():
    calls = use("refund", "WITH order_id: 1")
    assert codes("IF it fails THEN retry with seed+1\n" + calls) == []
    assert codes("IF it fails THEN retry with sead+1\n" + calls) == ["unknown_argument"]
    assert codes('IF it fails THEN retry with seed: "x"\n' + calls) == ["invalid_value"]


def test_a_pattern_that_would_take_for_ever_is_left_to_the_tool():
    catalog = with_tool(record(a={"type": "string", "pattern": "^(a|a)+$"}))
    assert codes(f'Step 1: T\nUSE shop.t\nWITH a: "{"a" * 60}!"', catalog=catalog) == []


def test_a_schema_in_another_document_is_not_fetched():
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        catalog = with_tool(record(a={"$ref": f"http://127.0.0.1:{server.server_port}/a.json"}))
        found = codes("Step 1: T\nUSE shop.t\nWITH a: 1", catalog=catalog)
        server.shutdown()
    assert (found, asked) == ([], [])


KEYWORDS = st.sampled_from(
    ["type", "properties", "required", "items", "anyOf", "allOf", "enum", "const", "$ref", "additionalProperties", "a"]
)
LEAVES = st.sampled_from([None, True, False, 1, "object", "array", "string", "a", "#", "#/properties/a"])
JUNK = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYWORDS, inner), max_leaves=12)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.dictionaries(KEYWORDS, JUNK, max_size=4))
def test_any_schema_gives_diagnostics_and_a_brief_never_a_crash(junk):
    values = ["1", "[now, 1]", "{a: now, b: 1}", "{a: [1]}", "now"]
    steps = [
        f"Step {n}: T\nUSE shop.t\nWITH a: {v}\nSAVE AS v{n}\nCHECK v{n}.a[0].a is 1" for n, v in enumerate(values)
    ]
    for schema in (junk, record(a=junk)):
        assert all(each.hint for each in problems("\n".join(steps), catalog=with_tool(schema)))
        for short in (False, True):
            assert "shop.t(" in write_brief(PlanRequest("t"), with_tool(schema), short=short)
