"""Schemas as servers really write them."""

import pytest

from paws.planner.brief import write_brief
from paws.planner.request import PlanRequest
from paws_schemas.catalog import ToolSpec
from tests.support.catalogs import catalog_of, extension, record
from tests.support.checking import codes

TEXT = {"type": "string"}
PARTS = {
    "B": record(["identifier"], identifier=TEXT),
    "C": {"allOf": [{"$ref": "#/$defs/B"}, record(n={"minimum": 1})]},
}
ALL_OF = {"type": "object", "allOf": [{"$ref": "#/$defs/B"}, record(title=TEXT)], "$defs": PARTS}
NESTED = {"allOf": [{"$ref": "#/$defs/C"}, record(n={"maximum": 5}), {"oneOf": [record(a=TEXT), record(b=TEXT)]}]}
SCREENSHOT = record(["scale"], scale={"enum": ["css", "device"], "default": "css"})


def catalog(schema):
    return catalog_of(extension("shop", ToolSpec(name="t", input_schema=schema, output_schema=schema)))


@pytest.mark.parametrize(
    ("schema", "clause", "found"),
    [
        (ALL_OF, 'WITH identifier: "i", title: "t"', []),
        (ALL_OF, 'WITH identifier: "i", titel: "t"', ["unknown_argument"]),
        (ALL_OF, 'WITH title: "t"', ["missing_argument"]),
        (ALL_OF, 'WITH identifier: "i"\nSAVE AS v\nRESULT a: v.title, b: v.titel', ["unknown_field"]),
        (NESTED | {"$defs": PARTS}, 'WITH identifier: "i", n: 3, b: "x"', []),
        (NESTED | {"$defs": PARTS}, 'WITH identifier: "i", n: 0, c: "x"', ["invalid_value", "unknown_argument"]),
        (NESTED | {"$defs": PARTS}, 'WITH identifier: "i", n: 6', ["invalid_value"]),
        ({"allOf": [{"$ref": "elsewhere.json"}, record(a=TEXT)]}, "WITH b: 1", []),
        ({"allOf": [{"$ref": "#"}, record(a=TEXT)]}, "WITH b: 1", []),
        (SCREENSHOT, "", []),
        (record(options=SCREENSHOT), "WITH options: {}", []),
        (record(price={"multipleOf": 0.01}), "WITH price: 19.99", []),
        (record(price={"multipleOf": 0.01}), "WITH price: 19.999", ["invalid_value"]),
        (record(["kind"], kind=TEXT | {"nullable": True}), "WITH kind: null", []),
        (record(["kind"], kind=TEXT | {"nullable": True}), "", ["missing_argument"]),
        (record(task=record(due=TEXT | {"nullable": True})), "WITH task: {due: null}", []),
        (record(due=TEXT), "WITH due: null", ["null_left_out"]),
        (record(due=TEXT), "WITH deu: null", ["unknown_argument"]),
    ],
)
def test_a_call_is_held_to_what_the_schema_means(schema, clause, found):
    assert codes(f"Step 1: Call\nUSE shop.t\n{clause}", catalog=catalog(schema)) == found


@pytest.mark.parametrize(
    ("schema", "shown"), [(ALL_OF, "t(identifier: text, title?: text)"), (SCREENSHOT, "t(scale?: ")]
)
def test_the_brief_shows_the_arguments(schema, shown):
    assert shown in write_brief(PlanRequest(prompt="Use shop.t"), catalog(schema))
