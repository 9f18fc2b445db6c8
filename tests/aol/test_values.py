import copy

import pytest

from paws_aol.values import fit_to_schema
from paws_schemas.nearest import nearest

FILE = {"path": "a.png", "size": 3}
TEXT = {"type": "string"}
DEFINITIONS = {
    "Text": TEXT,
    "Loop": {"anyOf": [{"$ref": "#/$defs/Loop"}, TEXT]},
    "Tree": {"type": "object", "properties": {"image": TEXT, "below": {"$ref": "#/$defs/Tree"}}},
}


@pytest.mark.parametrize(
    ("schema", "given", "fitted"),
    [
        (TEXT, FILE, "a.png"),
        ({"type": ["string", "null"]}, FILE, "a.png"),
        ({"anyOf": [{"type": "null"}, {"$ref": "#/$defs/Text"}]}, FILE, "a.png"),
        ({"$ref": "#/$defs/Loop"}, FILE, "a.png"),
        ({"anyOf": [TEXT, {"type": "object", "required": ["url"]}]}, FILE, "a.png"),
        ({"anyOf": [TEXT, {"type": "object", "required": ["path"]}]}, FILE, FILE),
        ({"$ref": "#/nowhere"}, FILE, FILE),
        (True, FILE, FILE),
        (TEXT, {"name": "a"}, {"name": "a"}),
        ({"type": "array", "items": TEXT}, [FILE, "b.png"], ["a.png", "b.png"]),
        ({"prefixItems": [TEXT, {"type": "object"}]}, [FILE, FILE], ["a.png", FILE]),
        ({"$ref": "#/$defs/Tree"}, {"below": {"image": FILE, "x": None}}, {"below": {"image": "a.png", "x": None}}),
        ({"additionalProperties": TEXT}, {"any": FILE}, {"any": "a.png"}),
        ({"items": {"type": "integer"}}, [3.0, 3.5], [3, 3.5]),
        ({"type": "number"}, 3.0, 3.0),
    ],
)
def test_arguments_are_fitted_to_the_schema_and_the_originals_kept(schema, given, fitted):
    arguments = {"a": given, "left out": None}
    before = copy.deepcopy(arguments)
    assert repr(fit_to_schema(arguments, {"properties": {"a": schema}, "$defs": DEFINITIONS})) == repr({"a": fitted})
    assert arguments == before


def test_the_nearest_names_are_suggested_and_far_ones_are_not():
    assert nearest("GET_SUM", ["get-sum", "get-env"]) == "Did you mean `get-sum`?"
    assert nearest("rea", ["read", "ready", "write"]) == "Did you mean `read` or `ready`?"
    assert nearest("zebra", ["list", "write"]) == ""
