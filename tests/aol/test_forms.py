"""List building, choices, indexing, insertions and comparisons, and what version 1 made of them."""

import pytest

from paws_aol import environment
from paws_aol.formatter import format_text
from paws_aol.unparse import show_value
from tests.support.aol_text import plan_text, problems_in, value_of
from tests.support.values import holds, refusal, worked_out

NAMES = {
    "rows": [{"n": "10", "name": "Ann"}, {"n": "9.5", "name": "Bo"}],
    "ages": {"Ann": 30, "7": "seven"},
    "price": 1.1,
    "qty": 3,
    "max": 1,
}
FORMS = [
    ('[r.name FOR EACH r IN rows IF r.n is more than "9.6"]', ["Ann"]),
    ("[\n  i\n  FOR EACH r IN rows, NUMBERED i\n  IF true\n]", [1, 2]),
    ("[qty for qty in [7] where qty is 7] + [qty]", [7, 3]),
    ("[[a * b FOR EACH b IN [1, 2]] FOR EACH a IN [1, 10]]", [[1, 2], [10, 20]]),
    ('[("many" IF r.n is 10 OTHERWISE "few") FOR EACH r IN rows]', ["many", "few"]),
    ("(1 IF qty is 3 OTHERWISE 1 / 0)", 1),
    ("1 IF qty is 1 ELSE 2 IF qty is 2 OTHERWISE qty + 1", 4),
    ("[ages[rows[0].name], rows[qty - 2].name, ages[qty + 4], default(ages[rows[1].name], 0)]", [30, "Bo", "seven", 0]),
    ("item qty - max of [10, 20]", 20),
    ('"You owe {price * qty}, or {fixed(price * qty, 2)}"', "You owe 3.3, or 3.30"),
    ('"{join(["{r.name}!" FOR EACH r IN rows], ", ")}"', "Ann!, Bo!"),
    ('"{pad(qty, 2, \'_\')} {pad(qty, 2, \\"-\\")}"', "_3 -3"),
    ('"item{"s" IF qty is not 1 OTHERWISE ""}"', "items"),
    ('"""\n  {replace("a}", "}", "b")}\n  """', "ab"),
    ('{open: "{", call: "{f(", close: ")}"}', {"open": "{", "call": "{f(", "close": ")}"}),
]


@pytest.mark.parametrize(("written", "wanted"), FORMS)
def test_a_form_gives_its_value_and_survives_showing_and_formatting(written, wanted):
    assert worked_out(written, **NAMES) == wanted
    assert value_of(show_value(value_of(written))) == value_of(written)
    formatted = format_text(plan_text(f"set it to {written}"))
    assert worked_out(formatted.partition("SET it TO ")[2], **NAMES) == wanted


def test_the_formatter_lays_out_the_new_forms():
    written = "SET a TO [ROUND( r.n,2 ) for each r in rows if r.name STARTS WITH b[ c ]]"
    assert "SET a TO [round(r.n, 2) FOR EACH r IN rows IF r.name starts with b[c]]\n" in format_text(plan_text(written))


@pytest.mark.parametrize(
    "text",
    [
        "p {font-size} {color: red}",
        r"\d{4}-\w{2,3}",
        "rate it {1-5}",
        "{date of birth}",
        "{ qty }",
        "{[qty]}",
        "{qty * other}",
    ],
)
def test_other_braces_stay_plain(text):
    assert worked_out(f'"{text}"', **NAMES) == worked_out(show_value(value_of(f'"{text}"')), **NAMES) == text


def test_braces_that_stay_plain_still_insert_the_references_in_them():
    assert worked_out('"""{log + "{qty}"}"""', **NAMES) == '{log + "3"}'


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("[r.age FOR EACH r IN rows]", "At item 1 of `rows`: `r` has no field `age`"),
        ("default([r.age FOR EACH r IN rows], [])", "has no field `age`"),
        ("[k FOR EACH k IN ages]", "`entries`"),
        ("rows[0 - 1]", "count from 0"),
        ("rows[price]", "a whole number"),
        ('(1 IF "03/06/2026" is less than "2026-01-01" OTHERWISE 2)', "`to_time`"),
        ('(1 IF "a" matches "(" OTHERWISE 2)', "not a valid pattern"),
    ],
)
def test_a_form_that_cannot_be_worked_out_says_why(written, said):
    assert said in refusal(written, **NAMES)


def test_building_a_list_has_a_limit_on_time(monkeypatch):
    monkeypatch.setattr(environment, "MOST_SECONDS", -1)
    assert "seconds" in refusal("[r FOR EACH r IN rows]", **NAMES)


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ('"report.pdf" ends with ".pdf"', '"report.pdf" starts with "R"'),
        ('"a1" matches "\\d$" and "a" does not match "\\d"', '"a" does not end with "a"'),
        ('"30" is 30.0 and "30" is one of [30] and [30] contains "30"', '"1.0" is "1" or "1" is true'),
        ('"9" is between 2 and "10"', '"b" is less than "a"'),
        ('"2026-03-01 09:00" is less than "2026-03-01T08:30:00Z"', '"2026-03-01" is more than "2026-03-01T00:00"'),
        ('"2026-03-05" is at least "2026-03"', '"1e3" is 1000'),
    ],
)
def test_conditions_hold_or_fail(true, false):
    assert (holds(true), holds(false)) == (True, False)


@pytest.mark.parametrize(
    ("written", "before", "now"),
    [
        ("19.99 * 100", 1998.9999999999998, 1999),
        ('"{price * qty}"', "{price * qty}", "3.3"),
        ('("100.00" IF "100.00" is more than "9.50" OTHERWISE "9.50")', "9.50", "100.00"),
        ('(1 IF "2026-03-01T09:00:00+01:00" is more than "2026-03-01T08:30:00Z" OTHERWISE 2)', 1, 2),
        ('(1 IF "30" is 30 OTHERWISE 2)', 2, 1),
    ],
)
def test_version_1_keeps_its_old_meanings(written, before, now):
    assert (worked_out(written, 1, **NAMES), worked_out(written, 2, **NAMES)) == (before, now)


@pytest.mark.parametrize(
    ("written", "advice"),
    [
        ("lowercas of a", "`lowercase`"),
        ("filter(a, b)", "FOR EACH x IN list IF"),
        ("add_days(a, 1)", "n * 1 day"),
        ("split(a)", "`split(text, separator)`"),
        ('sort(a, by: "b")', "in order"),
        ("a.lower()", "`lowercase(x)`"),
        ("round (a)", "right after its name"),
        ("a[1:3]", "`slice("),
        ("a % 2", "`remainder("),
        ("a ? 1 : 2", "OTHERWISE b"),
        ("(a IF b)", "OTHERWISE b"),
        ("IF a THEN b ELSE c", "OTHERWISE b"),
        ("a is 1", "(true IF"),
        ("a or b", "`default("),
        ("a + 1 month", "`add_months("),
        ("a FOR EACH a IN b", "square brackets"),
        ("[c FOR EACH a IN b FOR EACH c IN a]", "`flatten("),
        ("[a FOR EACH a IN b IF a in c]", "is one of"),
        ("[a FOR EACH a IN b IF a is before c]", "is less than"),
        ("[a FOR EACH a IN b IF a OTHERWISE c]", "before FOR EACH"),
        ("[a, b FOR EACH a IN c]", "make a record"),
    ],
)
def test_another_language_s_spelling_is_answered_with_this_one(written, advice):
    (problem,) = problems_in(plan_text(f"SET it TO {written}"))
    assert advice in problem.hint


def test_brackets_that_can_be_read_in_two_ways_do_not_take_exponential_time():
    assert show_value(value_of("item[" * 20 + "a" + "]" * 20)).count("item") == 20
