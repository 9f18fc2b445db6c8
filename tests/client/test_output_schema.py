import pytest

from paws.client.failures import Unreadable
from paws.client.output_schema import output_check
from paws_schemas.catalog import ToolSpec


@pytest.mark.parametrize(
    ("field", "good", "bad"),
    [
        ({"type": "string"}, "a", 1),
        ({"type": "integer"}, 1, True),
        ({"type": "integer"}, 1.0, 1.5),
        ({"items": {"type": "string"}}, ["a"], ["a", None]),
        ({"required": ["a"]}, {"a": 1}, {"b": 1}),
        ({"type": "string", "nullable": True}, None, 1),
        ({"items": {"allOf": [{"enum": ["a"]}], "nullable": True}}, ["a", None], ["b"]),
        ({"multipleOf": 0.01}, 19.99, 19.995),
        ({"enum": ["a"]}, "a", "b"),
        ({"anyOf": [{"minimum": 0}]}, 1, -1),
        ({"$ref": "https://json-schema.org/draft/2020-12/schema"}, {"type": "string"}, {"type": "strung"}),
    ],
)
def test_a_result_that_passed_does_not_vouch_for_a_later_one_that_breaks_the_schema(field, good, bad):
    schema = {"type": "object", "properties": {"x": field}}
    check = output_check(ToolSpec(name="t", input_schema={}, output_schema=schema))
    for _ in range(2):
        check({"x": good})
        for _ in range(2):
            with pytest.raises(Unreadable, match="output schema"):
                check({"x": bad})
