import pytest

from paws_aol.aol_parser import parse_plan
from paws_aol.inputs import bind_inputs, resource_default
from paws_schemas.errors import UsageError
from tests.support.aol_text import plan_text


def plan_with(inputs):
    return parse_plan(plan_text(inputs=inputs))


def test_defaults_follow_earlier_inputs_and_resources_are_left_alone():
    plan = plan_with('shots: 2\nresource image: required\ntitle: "{shots} shots"\ntwice: shots * 2')
    assert bind_inputs(plan, {"shots": "5", "image": "a.png"}) == {"shots": 5, "title": "5 shots", "twice": 10}


@pytest.mark.parametrize(
    ("default", "given", "bound"),
    [
        ("1", " -2.5 ", -2.5),
        ("1 minute", "2 hours", 7200),
        ("true", "No", False),
        ("[]", '["a", 1]', ["a", 1]),
        ("{}", '{"a": "{b}"}', {"a": "{b}"}),
        ('"text"', "007", "007"),
        ("required", "[1]", "[1]"),
        ("nothing", "1", "1"),
        ("[]", [1], [1]),
        ("1", None, 1),
    ],
)
def test_given_text_is_converted_to_the_kind_of_the_default(default, given, bound):
    assert repr(bind_inputs(plan_with(f"a: {default}"), {"a": given})) == repr({"a": bound})


@pytest.mark.parametrize(
    ("default", "given"),
    [
        *(("1", text) for text in ("many", "1,5", "nan", "1e999", "10 minutes", "")),
        ("true", "maybe"),
        ("[]", "a, b"),
        ("[]", "[NaN]"),
        ("[]", "[" * 5000),
        ("{}", "[]"),
    ],
    ids=lambda text: text[:10],
)
def test_text_that_does_not_convert_is_refused(default, given):
    with pytest.raises(UsageError, match="The input `a` takes"):
        bind_inputs(plan_with(f"a: {default}"), {"a": given})


def test_all_problems_come_in_one_error_and_none_twice():
    with pytest.raises(UsageError) as raised:
        bind_inputs(plan_with('prompt: required\ntitle: "{prompt}"\nshots: 1'), {"promt": "a", "shots": "x"})
    unknown, missing, unconverted = str(raised.value).split("\n")
    assert "Did you mean `prompt`?" in unknown and "required" in missing and "`shots`" in unconverted


def test_a_resource_names_a_file_or_files():
    *good, bad = plan_with('resource a: "a.png"\nresource b: ["b.png"]\nresource c: required\nresource d: 1').inputs
    assert [resource_default(resource) for resource in good] == ["a.png", ["b.png"], None]
    with pytest.raises(UsageError, match="`d` on line 6"):
        resource_default(bad)
