import pytest

from tests.support.checking import ORDERS, codes, only_problem, problems


def each(inside, head="FOR EACH x IN [1, 2]", number=1):
    return f"Step {number}: Loop\n{head}\n{inside}\nEND\n"


def call(clauses):
    return f"Step 1: Pay\nUSE shop.refund\nWITH order_id: 1\nSAVE AS paid\n{clauses}"


@pytest.mark.parametrize(
    "logic",
    [
        each("SET y TO x\nCOLLECT y AS ys") + "RESULT a: ys",
        each("CARRY sum STARTING WITH 0, THEN next\nSET next TO sum + x") + "RESULT a: sum",
        each("SET y TO x") + each("SET y TO x", number=2),
        each("SET y TO i", "REPEAT 2 TIMES, NUMBERED i") + "RESULT a: y",
        each("SET y TO i", "REPEAT 2 TIMES, NUMBERED i") + each("SET z TO i", "REPEAT 2 TIMES, NUMBERED i", 2),
        each("SET y TO 1\nCOLLECT y AS ys\nUNTIL count of ys is 2", "REPEAT UP TO 5 TIMES"),
        each("SET y TO 1\nOTHERWISE\nSET y TO 2", "IF true THEN") + "RESULT a: y",
        each("SET y TO 1", "IF false THEN") + "RESULT a: y",
        each("SET a TO 1\nSET b TO 2", "IN PARALLEL") + "RESULT c: a + b",
        'RESULT a: "{workspace} {run_id} {now}"',
        "SET now TO {day: 1}\nSET feedback TO 1\nRESULT a: now.day + feedback",
        call('IF it fails THEN retry with note: "{feedback} {paid.receipt}", seed: attempt'),
        call("CHECK paid.receipt is not empty\nUNDO USING shop.refund WITH order_id: 1, note: paid.receipt"),
        'Step 1: Ask\nASK "Who?"\nSAVE AS who\nRESULT a: who.anything[3]',
        "SET count TO 1\nSET result TO count\nSET 名前 TO result",
    ],
)
def test_a_plan_that_keeps_the_scoping_rules_is_accepted(logic):
    assert problems(logic) == []


@pytest.mark.parametrize(
    ("logic", "said"),
    [
        ("SET total TO 1\nRESULT a: totl", "[unknown_name] Nothing is named `totl`. Did you mean `total`?"),
        ('RESULT a: "{missing}"', "[unknown_name]"),
        ("RESULT a: red", 'write "red" in quotes'),
        ("SET a TO b\nSET b TO 1", "[used_before_given] `b` is used before line 7"),
        ("SET a TO a + 1", "[used_before_given]"),
        (call("WITH note: paid.receipt"), "[used_before_given]"),
        ("SET a TO 1\nSET a TO 2", "[duplicate_name] The name `a` is already given on line 6"),
        ("SET x TO 1\n" + each("SET y TO 1"), "[duplicate_name]"),
        (each("SET y TO x") + "RESULT a: y", "inside a FOR EACH, and ends with it"),
        (each("SET y TO x") + "RESULT a: x", "[name_out_of_scope]"),
        (each("SET y TO count of ys\nCOLLECT x AS ys"), "[used_before_given]"),
        (each("CARRY c STARTING WITH x, THEN x\nSET y TO 1"), "[used_before_given]"),
        (each("SET y TO 1", "REPEAT 2 TIMES") + "SET y TO 2", "[duplicate_name]"),
        (each("SET a TO 1\nSET b TO a", "IN PARALLEL"), "runs in parallel with this one"),
        (each("SET a TO 1\nSET a TO 2", "IN PARALLEL"), "[duplicate_name]"),
        (each("SET a TO 1\nOTHERWISE\nSET b TO a", "IF true THEN"), "in another arm"),
        (each("SET a TO 1", "IF true THEN") + "SET a TO 2", "[duplicate_name]"),
        (call("WITH note: feedback"), "`feedback` has a value only in a remedy"),
        (call("IF it fails THEN retry\nCHECK attempt is 1"), "only in a remedy"),
        ("IF it fails THEN skip with a\nSET a TO 1", "[used_before_given]"),
        ("RESULT a: 1, a: 2", "[duplicate_result]"),
        ("RESULT a: {b: 1, b: 2}", "[duplicate_field]"),
        (call("WITH order_id: 2"), "[duplicate_argument]"),
    ],
)
def test_a_broken_scoping_rule_is_explained_once(logic, said):
    assert said in only_problem(logic)


def test_remedies_of_the_whole_plan_see_its_inputs():
    assert problems('IF it fails THEN stop "{who}: {feedback}"\n' + ORDERS, inputs='who: "me"') == []


def test_an_input_is_given_once():
    assert codes("RESULT a: n", inputs="n: 1\nn: 2") == ["duplicate_name"]


def test_a_default_may_use_only_earlier_inputs_that_are_not_resources():
    assert codes("RESULT a: n", inputs='m: 1\nn: "{m}"') == []
    assert codes("RESULT a: n", inputs='n: "{m}"\nm: 1') == ["used_before_given"]
    assert codes("RESULT a: n", inputs='n: "{workspace}/out"') == ["bad_input"]
    assert codes("RESULT a: n", inputs='resource m: "a"\nn: m') == ["bad_input"]
    assert codes("RESULT a: n", inputs="resource n: 3") == ["bad_input"]


def test_one_unknown_name_is_reported_once_and_spoils_nothing_after_it():
    logic = "SET a TO ghost.b\n" + each("SET y TO x.c + ghost", "FOR EACH x IN a")
    assert codes(logic) == ["unknown_name"]


def test_an_open_step_warns_and_still_gives_its_name():
    (problem,) = problems("Step 1: Draw a sheet\nSAVE AS sheet\nCHECK sheet is not blank\nRESULT a: sheet.path")
    assert (problem.severity, problem.code, problem.line) == ("warning", "open_step", 6)


@pytest.mark.parametrize(
    ("logic", "code"),
    [
        (each("SET y TO 1", "REPEAT 2.5 TIMES"), "invalid_value"),
        (each("SET y TO 1", "FOR EACH x IN [1], 0 AT A TIME"), "invalid_value"),
        (each("SET y TO 1", 'REPEAT "often" TIMES'), "wrong_type"),
        (each("SET y TO 1", "FOR EACH x IN 3"), "wrong_type"),
        ("WAIT -1 seconds", "invalid_value"),
        (call("TIMEOUT 0 seconds"), "invalid_value"),
        ('RESULT a: "x" + "y"', "wrong_type"),
        ("RESULT a: 1 / 0", "invalid_value"),
        (each("SET y TO 1", 'IF "yes" THEN'), "wrong_type"),
    ],
)
def test_a_value_that_cannot_serve_is_refused(logic, code):
    assert codes(logic) == [code]
