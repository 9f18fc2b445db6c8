import json
import random
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from paws_aol import expressions as ex
from paws_aol.evaluate import constant
from paws_aol.formatter import format_text
from paws_aol.unparse import quote, show_condition, show_value
from paws_schemas.diagnostics import PlanError
from tests.support.aol_text import EVERYTHING, HARBOUR, condition_of, parse_with_any_sub_plan, plan_text, value_of

seeded = settings(
    derandomize=True, max_examples=100, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)

texts = st.text('ab \\"“”{}[]#,\n\r\t\x00u0é😀', max_size=8)
numbers = st.integers(-(10**20), 10**20) | st.floats(allow_nan=False, allow_infinity=False)
json_values = st.recursive(
    st.none() | st.booleans() | numbers | texts | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=8,
)
names = st.sampled_from(["a", "count", "first", "item", "empty", "text", "file", "end", "größe"]).map(ex.Name)
references = names | st.builds(ex.Member, names, st.sampled_from([0, "b", "odd field"]))
values = st.recursive(
    references
    | st.builds(ex.Number, numbers)
    | st.builds(ex.Constant, st.none() | st.booleans())
    | st.builds(ex.Text, st.tuples(texts.filter(bool), references)),
    lambda inner: st.one_of(
        st.builds(ex.ListOf, st.lists(inner, max_size=2).map(tuple)),
        st.builds(ex.RecordOf, st.tuples(st.builds(ex.Pair, texts, inner))),
        st.builds(ex.Member, inner, texts | st.integers(0, 9)),
        st.builds(ex.Apply, st.just("item"), st.tuples(inner, inner)),
        st.builds(ex.Apply, st.sampled_from(["first", "last", "count", "size"]), st.tuples(inner)),
        st.builds(ex.Apply, st.sampled_from(["round", "default"]), st.tuples(inner, inner)),
        st.builds(ex.Apply, st.just("date"), st.tuples(inner)),
        st.builds(ex.Member, inner, names),
        st.builds(ex.ListFrom, inner, st.just("each"), inner, st.none() | st.builds(ex.IsTrue, inner)),
        st.builds(ex.Choice, inner, st.builds(ex.Compare, st.sampled_from(["is", "matches"]), inner, inner), inner),
        st.builds(ex.Arithmetic, st.sampled_from("+-*/"), inner, inner),
    ),
    max_leaves=5,
)
conditions = st.recursive(
    st.one_of(
        st.builds(ex.Compare, st.sampled_from(["is", "at least", "contains", "one of"]), values, values, st.booleans()),
        st.builds(ex.Between, values, values, values, st.booleans()),
        st.builds(ex.Quality, st.sampled_from(["exists", "empty", "text", "list"]), values, st.booleans()),
        st.builds(ex.HasFormat, values, st.just("png"), st.booleans()),
        st.builds(ex.Satisfies, values, values, st.sampled_from([0.7, 0.95])),
        st.builds(ex.IsTrue, values),
    ),
    lambda inner: st.builds(ex.Joined, st.sampled_from(["and", "or"]), st.tuples(inner, inner)),
    max_leaves=3,
)


@seeded
@given(json_values)
def test_any_json_value_reads_back_from_its_quoted_form(value):
    assert json.dumps(constant(value_of(quote(value)))) == json.dumps(value)


@seeded
@given(values)
def test_a_value_reads_back_as_it_is_shown(value):
    assert value_of(show_value(value)) == value


@seeded
@given(conditions)
def test_a_condition_reads_back_as_it_is_shown_and_is_already_canonical(condition):
    shown = show_condition(condition)
    assert condition_of(shown) == condition
    assert format_text(plan_text(f"Step 1: Check\ncheck   {shown}")).endswith(f"\n    CHECK {shown}\n")


NOISE = [
    *"\"“”'\\{}[](),:.#+-\n\t\x00\ud800\u2028ſ９",
    '"""',
    ",\n",
    "\nEND\n",
    "\n```\n",
    "1e999",
    " of ",
    " # note\n",
]


def mutate(text, chance):
    pieces = re.findall(r"\w+|\W", text) if chance.random() < 0.7 else text.splitlines(keepends=True)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(pieces))
        pieces[at : at + chance.randint(0, 2)] = chance.choice([[], [chance.choice(NOISE)], [chance.choice(pieces)]])
    return "".join(pieces)


@pytest.mark.parametrize("seed", range(4))
def test_a_mutated_plan_gives_diagnostics_or_a_plan_that_survives_formatting(seed):
    chance, outcomes = random.Random(seed), set()
    for _ in range(150):
        text = mutate(chance.choice([HARBOUR, EVERYTHING]), chance)
        try:
            plan = parse_with_any_sub_plan(text)
        except PlanError as error:
            outcomes.add("refused")
            for problem in error.diagnostics:
                assert 1 <= problem.line <= text.count("\n") + 1 and problem.column >= 1 and problem.hint, text
            continue
        outcomes.add("read")
        formatted = format_text(text + "\n" * 9)
        assert not formatted.endswith("\n\n"), text
        assert parse_with_any_sub_plan(formatted) == plan, text
        assert format_text(formatted) == formatted, text
        assert formatted.count("#") == text.count("#"), text
    assert outcomes == {"read", "refused"}
