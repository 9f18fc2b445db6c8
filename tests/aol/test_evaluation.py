import json

import pytest

from paws_aol.conditions import Unsure, decide, needs_judge
from paws_aol.evaluate import EvaluationError, constant, evaluate
from paws_schemas.facts import Fact, FileQuery, JudgeQuery
from tests.support.aol_text import condition_of, value_of

NAMES = {
    "n": 2,
    "count": 1,
    "word": "{n}",
    "none": None,
    "xs": [10, 20, 30],
    "row": {"name": "Zoë", "odd field": [{"a": 1}], "gap": None},
    "clip": {"path": "clip.mp4"},
}


class World:
    def __init__(self, fact=None, **names):
        self.names = NAMES | names
        self.answer = fact
        self.asked = []

    def lookup(self, name):
        return self.names[name]

    def fact(self, query):
        self.asked.append(query)
        if isinstance(self.answer, Exception):
            raise self.answer
        return self.answer

    def saw(self, node, inputs, result):
        pass


@pytest.mark.parametrize(
    ("written", "wanted"),
    [
        (r'"\" \\ \n \t \{n} C:\bin\recent \d+ \u00e9 # x"', '" \\ \n \t {n} C:\\bin\\recent \\d+ é # x'),
        ('"{n} {count of xs} {xs} {clip} {row.name} {xs[0]} {none}"', "2 3 [10, 20, 30] clip.mp4 Zoë 10 nothing"),
        ('"{row["odd field"][0].a} {row[\\"odd field\\"]} {(first of row["odd field"]).a}"', '1 [{"a": 1}] 1'),
        ('"{last of xs} {item n of xs} {{n}} {1.5 * 2}"', "30 20 {2} 3"),
        (
            '"{} { n } {n + 1} {a: 1} {2} {true} {n, m} {\\"n\\"} {n"',
            '{} { n } 3 {a: 1} {2} {true} {n, m} {"n"} {n',
        ),
        ('"{word}"', "{n}"),
        ('"""\n    a "b"\n\n      {n}\n    """', 'a "b"\n\n  2'),
        ('"""one\n   two "2""""', 'one\ntwo "2"'),
        ('["", """""", "“a”", “a "b" “c””]', ["", "", "“a”", 'a "b" “c”']),
        (
            "[2 seconds, 1.5 minutes, 1.1 hours, 1 day, 3 bytes, 1 KB, 2.5MB, 1 gb]",
            [2, 90, 3960, 86400, 3, 1000, 2500000, 10**9],
        ),
        ("[TRUE, false, nothing, null, -1, 1e3,]", [True, False, None, None, -1, 1000.0]),
        ('{a: [\n1, # one\n2],\n"b c": {}\n}', {"a": [1, 2], "b c": {}}),
        ("[first of xs, last of xs, item n of xs, item count of xs, item n + 1 of xs]", [10, 30, 20, 10, 30]),
        ('[count of xs - 1, count of "Zoë", (first of row["odd field"]).a]', [2, 3, 1]),
        ("[1 + 2 * 3, (1 + 2) * 3, 8 - 2 - 1, 8 / 2 / 2, 7 / 2, n -1, n - -1]", [7, 9, 5, 2, 3.5, 1, 3]),
        ("xs + [n]", [10, 20, 30, 2]),
    ],
)
def test_a_value_means_what_the_language_says(written, wanted):
    assert json.dumps(evaluate(value_of(written), World())) == json.dumps(wanted)


def test_json_is_valid_as_a_value():
    data = {"a/b": ["é😀\r\n\b\f", -1.5e-7, None, {"": True}]}
    assert constant(value_of(json.dumps(data, indent=2).replace("/", "\\/"))) == data


@pytest.mark.parametrize(
    ("written", "code", "said"),
    [
        ("row.nmae", "missing_field", "name, odd field, gap. Did you mean `name`?"),
        ("xs.name", "missing_field", "is a list"),
        ("xs[3]", "missing_item", "3 items"),
        ("item 0 of xs", "missing_item", "from 1"),
        ("first of []", "missing_item", "empty"),
        ("item 1.5 of xs", "wrong_type", "whole number"),
        ("count of n", "wrong_type", "`n` is a number (2)"),
        ('"a" + "b"', "wrong_type", "join texts"),
        ("true + 1", "wrong_type", "a number"),
        ("xs + 1", "wrong_type", "brackets"),
        ("size of n", "wrong_type", "a file"),
        ("1 / (n - 2)", "division_by_zero", "1 / (n - 2)"),
        ("1e308 * 10", "too_large", "1e308"),
        ("nobody", "unknown_name", "nobody"),
    ],
)
def test_a_value_that_cannot_be_worked_out_says_why(written, code, said):
    with pytest.raises(EvaluationError) as raised:
        evaluate(value_of(written), World())
    assert raised.value.code == code
    assert said in str(raised.value)


@pytest.mark.parametrize(
    ("written", "start"), [("a * a", 3), ("a + a", [1]), ('"{a}{a}"', "a"), ("[a, a]", 1), ("[a]", 1)]
)
def test_a_value_that_grows_every_round_is_stopped(written, start):
    value, carried = value_of(written), start
    with pytest.raises(EvaluationError) as raised:
        for _ in range(200):
            carried = evaluate(value, World(a=carried))
    assert raised.value.code == "too_large"


def test_a_carried_value_takes_a_missing_field_for_nothing():
    assert evaluate(value_of("{next: row.cursor.id, n: n}"), World(), lenient=True) == {"next": None, "n": 2}
    with pytest.raises(EvaluationError):
        evaluate(value_of("1 / 0"), World(), lenient=True)


@pytest.mark.parametrize("written", ["[n]", '"{n}"', 'size of "a.png"'])
def test_a_constant_refers_to_nothing(written):
    with pytest.raises(EvaluationError, match="before the run starts"):
        constant(value_of(written))


def test_a_measure_asks_about_the_file():
    world = World(Fact(3.5))
    assert evaluate(value_of('[duration of clip, "{width of row.name}"]'), world) == [3.5, "3.5"]
    assert world.asked == [FileQuery("duration", "clip.mp4"), FileQuery("width", "Zoë")]
    with pytest.raises(EvaluationError, match="it is gone"):
        evaluate(value_of("size of clip"), World(Fact(error="it is gone")))


def test_the_environments_own_exception_passes_through():
    with pytest.raises(KeyError):
        decide(condition_of("size of clip exists"), World(KeyError("not known yet")))


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("n is 2.0", "true is 1"),
        ("[1] is not [true]", "{a: [1]} is not {a: [1]}"),
        ("n is at least 2", "n is at least 3"),
        ("n is at most 2", "n is at most 1"),
        ("n is more than 1", "n is more than 2"),
        ('"2025-01-31" is less than "2025-02-01"', "n is less than 2"),
        ("n is between 2 and 3 and true", "n is not between 1 and 2"),
        ("xs contains 20", "[1] contains true"),
        ('row.name contains "oë"', 'row does not contain "name"'),
        ("none is empty and [] is empty and {} is empty", "0 is empty or false is empty"),
        ("xs is not empty", '"" is not empty'),
        ("row.name exists", "row.gap exists or row.a.b exists or xs[9] exists or n.a exists"),
        ("first of [] does not exist", "n does not exist"),
        ("n is one of [1, 2]", "true is one of [1, 2]"),
        ("n is a number and word is text and word is a text", "true is a number"),
        ("xs is a list and row is a record", "xs is not a list"),
        ("true or false and false", "(true or false) and false"),
        ("(n + 1) * 2 is 6", "none"),
        ("true or nobody", "false and nobody"),
    ],
)
def test_conditions_hold_or_fail_without_asking_anyone(true, false):
    world = World()
    holding, failing = decide(condition_of(true), world), decide(condition_of(false), world)
    assert (holding.holds, holding.feedback, failing.holds, world.asked) == (True, "", False, [])
    assert "Wanted: " in failing.feedback


@pytest.mark.parametrize("written", ["word is at least 1", "n contains 1", "n is one of 2", "xs", "n is not blank"])
def test_a_condition_on_the_wrong_type_is_an_error_and_not_a_guess(written):
    with pytest.raises(EvaluationError) as raised:
        decide(condition_of(written), World())
    assert raised.value.code == "wrong_type"


def test_feedback_says_what_was_wanted_and_what_was_found():
    feedback = decide(condition_of("true and count of xs is n"), World()).feedback
    assert feedback == "Wanted: count of xs is n. Found that count of xs is 3 and n is 2."
    assert len(decide(condition_of("xs is empty"), World(xs=["long " * 999] * 999)).feedback) < 300


@pytest.mark.parametrize(
    ("written", "query", "good"),
    [
        ("clip exists", FileQuery("exists", "clip.mp4"), True),
        ("clip is not empty", FileQuery("empty", "clip.mp4"), False),
        ("clip is an MP4 file", FileQuery("format", "clip.mp4", "mp4"), True),
        ('"a.png" is not blank', FileQuery("blank", "a.png"), False),
        ("clip is not silent", FileQuery("silent", "clip.mp4"), False),
    ],
)
def test_a_file_condition_asks_about_the_disk(written, query, good):
    condition, world = condition_of(written), World(Fact(good))
    assert decide(condition, world).holds
    assert world.asked == [query]
    assert "Measured so" in decide(condition, World(Fact(not good, "Measured so"))).feedback
    assert "It is gone" in decide(condition, World(Fact(error="It is gone"))).feedback


def test_a_file_that_cannot_be_found_does_not_exist():
    assert decide(condition_of("clip does not exist"), World(Fact(error="It is gone"))).holds


def test_the_judge_sees_the_files_that_the_criterion_names_and_never_passes_by_default():
    condition, world = condition_of('true and word satisfies "like {clip}" with confidence 0.9'), World(Fact(True))
    assert needs_judge(condition) and not needs_judge(condition_of("true or n is 1"))
    assert decide(condition, world).holds
    assert world.asked == [JudgeQuery("{n}", "like clip.mp4", ("clip.mp4",), 0.9)]
    assert decide(condition, World(Fact(False, "Too dark."))).feedback == "Too dark."
    with pytest.raises(Unsure, match="No judge"):
        decide(condition, World(Fact(None, "No judge")))
