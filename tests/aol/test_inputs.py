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


@pytest.mark.parametrize(
    ("kind", "given", "bound"),
    [
        ("number", " 3 ", 3),
        ("number", 2.5, 2.5),
        ("text", " 007", " 007"),
        ("list", "[1]", [1]),
        ("record", '{"a": 1}', {"a": 1}),
        ("record", {"a": 1}, {"a": 1}),
        ("boolean", "yes", True),
        ("date", "5 March 2026", "2026-03-05"),
        ("date", "2026-03-05 09:00", "2026-03-05 09:00"),
    ],
)
def test_a_required_input_is_converted_to_its_kind(kind, given, bound):
    assert repr(bind_inputs(plan_with(f"a: required {kind}"), {"a": given})) == repr({"a": bound})


@pytest.mark.parametrize(
    ("declared", "given", "said"),
    [
        ("required number", "three", "takes a number"),
        ("required number", True, "takes a number"),
        ("required text", 7, "takes text"),
        ("required record", "[1]", "JSON"),
        ("required list", "[1e999]", "JSON"),
        ("required date", "03/06/2026", "2026-03-06 or 2026-06-03"),
        ("required date", "2026-02-30", "not a date"),
        ("required date", 20260305, "2026-03-05"),
        ("required", [float("nan")], "NaN"),
        ("1", [1], "takes a number"),
        ('"a"', 1, "takes text"),
        ("[]", {}, "takes a list"),
    ],
)
def test_a_value_of_another_kind_is_refused(declared, given, said):
    with pytest.raises(UsageError, match=said):
        bind_inputs(plan_with(f"a: {declared}"), {"a": given})


def test_a_run_of_the_first_version_keeps_an_input_of_another_kind():
    assert bind_inputs(parse_plan(plan_text(inputs="a: 1"), language=1), {"a": [1]}) == {"a": [1]}
