import pytest

from paws_schemas.catalog import ToolSpec
from tests.support.catalogs import TEXT, catalog_of, extension, record
from tests.support.checking import ORDERS, codes, only_problem, plan_text, problems

LOOP = "Step 1: Each\nFOR EACH order IN found.orders\nSET id TO order.id\n{}\nEND\n"


@pytest.mark.parametrize(
    ("logic", "said"),
    [
        ("RESULT a: found.order", "`found` has no field `order`. Did you mean `orders`?"),
        ("RESULT a: found.orders[0].customer.nam", "Did you mean `name`?"),
        ("RESULT a: (last of found.orders).zzz", "Its fields are `id`, `customer`."),
        ('RESULT a: "{found.totl}"', "Did you mean `total`?"),
        ("RESULT a: found.orders.length", "Write `count of found.orders`."),
        ("RESULT a: found.orders.id", "go through it with FOR EACH"),
        (LOOP.format("SET b TO order.idd"), "`order` has no field `idd`"),
        (LOOP.format("COLLECT {n: id} AS all") + "RESULT a: all[0].m", "Its fields are `n`"),
        ("Step 1: Names\nUSE shop.names\nSAVE AS names\nRESULT a: names.result", "Use `names` itself."),
        ("Step 1: Each\nFOR EACH o IN found\nSET a TO o\nEND", "Did you mean `found.orders`?"),
        ("CHECK found.orders is at least 1", "write `count of found.orders`"),
        ("CHECK found is between 1 and 2", "Did you mean `found.total`?"),
        ("CHECK 1 is one of found", "Did you mean `found.orders`?"),
        ("RESULT a: first of found", "Did you mean `found.orders`?"),
        ("RESULT a: found.x, b: found.x.y", "has no field `x`"),
    ],
)
def test_a_field_that_cannot_be_there_is_reported_with_those_that_are(logic, said):
    assert said in only_problem(ORDERS + logic)


@pytest.mark.parametrize(
    "logic",
    [
        "RESULT a: found.orders[0].customer.referrer.referrer.name",
        "CHECK found.error does not exist",
        "Step 1: If\nIF found.error.text exists THEN\nSTOP found.error.text\nEND",
        "IF it fails THEN skip with {error: feedback}\nRESULT a: found.error, b: found.total",
        "IF it fails THEN use shop.archive\nRESULT a: found.boxes, b: found.total",
        "IF it fails THEN use shop.raw\nRESULT a: found.whatever",
        "Step 1: Raw\nUSE shop.raw\nSAVE AS raw\nRESULT a: raw.any[0].thing + 1",
        "Step 1: If\nIF true THEN\nSET v TO {a: 1}\nOTHERWISE\nSET v TO {b: 1}\nEND\nRESULT a: v.a, b: v.b",
        LOOP.format("").replace("SET", "CARRY c STARTING WITH [], THEN c + [order]\nSET") + "RESULT a: c[0].id",
    ],
)
def test_a_field_that_may_be_there_is_accepted(logic):
    assert problems(ORDERS + logic) == []


def test_a_remedy_of_the_whole_plan_widens_every_call():
    assert problems("IF it fails THEN skip with {error: feedback}\n" + ORDERS + "RESULT a: found.error") == []


def test_a_field_missing_from_the_next_carried_value_only_warns():
    logic = "Step 1: Pages\nREPEAT 2 TIMES\nCARRY page STARTING WITH nothing, THEN found.next\n" + ORDERS + "END"
    assert [(each.severity, each.code) for each in problems(logic)] == [("warning", "unknown_field")]


def test_a_caller_may_override_a_default_with_other_fields():
    assert problems("RESULT a: options.b, b: rows[0].c", inputs="options: {a: 1}\nrows: [1]") == []


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        (record(a=TEXT), ["unknown_field"]),
        ({"allOf": [{"$ref": "#/definitions/a~1b"}], "definitions": {"a/b": record(a=TEXT)}}, ["unknown_field"]),
        (record(a=TEXT) | {"additionalProperties": True}, []),
        (record(a=TEXT) | {"additionalProperties": TEXT}, []),
        (record(a=TEXT) | {"patternProperties": {"^b": TEXT}}, []),
        (record(a=TEXT) | {"oneOf": [record(b=TEXT), record(c=TEXT)]}, []),
        ({"allOf": [record(a=TEXT), record(b=TEXT)]}, []),
        (record(result=record(b=TEXT)), []),
        (record(["result"], result=record(a=TEXT)), ["unknown_field"]),
        (record(["result", "a"], result=record(b=TEXT), a=TEXT), ["unknown_field"]),
        (record(), []),
        ({"type": "object"}, []),
        ({"$ref": "#"}, []),
        ({"$ref": "#/missing"}, []),
        ({"type": 7, "properties": [], "anyOf": "x"}, []),
    ],
)
def test_only_a_schema_that_lists_its_fields_rules_one_out(schema, expected):
    catalog = catalog_of(extension("shop", ToolSpec(name="t", output_schema=schema)))
    assert codes("Step 1: T\nUSE shop.t\nSAVE AS v\nRESULT a: v.b", catalog=catalog) == expected


def test_fields_are_followed_through_a_sub_plans_results():
    files = {"sub.aol": plan_text(ORDERS + "RESULT orders: found.orders")}
    run = 'Step 1: Sub\nRUN "sub.aol"\nSAVE AS sub\nRESULT a: '
    assert problems(run + "sub.orders[0].id", files=files) == []
    assert "Did you mean `id`?" in only_problem(run + "sub.orders[0].ids", files=files)
    assert "Did you mean `orders`?" in only_problem(run + "sub.order", files=files)
