import pytest

from paws_aol import expressions as ex
from paws_aol import plan as p
from paws_aol.aol_parser import parse_plan
from paws_aol.formatter import format_text
from tests.support.aol_text import plan_text, problems_in, steps_of, value_of
from tests.support.checking import codes, only_problem

A, B, DAY = ex.Name("a"), ex.Name("b"), ex.Number(86_400)
TOOL = p.ToolName("x", "y")


@pytest.mark.parametrize(
    ("logic", "body"),
    [
        ("USE x.y\nREAD AS reply", p.Call(TOOL, read_as=p.ReadAs("reply"))),
        ("USE x.y\nWITH a: b,\nread as a Record", p.Call(TOOL, (ex.Pair("a", B),), read_as=p.ReadAs("record"))),
        ("USE x.y\nREAD AS list, EMPTY IF a or b", p.Call(TOOL, read_as=p.ReadAs("list", (A, B)))),
        ("ASK a\nREAD AS date\nSAVE AS b", p.Ask(A, (), p.Binding("b"), p.ReadAs("date"))),
        ("ASK a ANSWERED AT b TIMEOUT 1 day", p.Ask(A, answered_at=B, timeout=DAY)),
        (
            "APPROVE a\nTIMEOUT 1 day\nIF it times out THEN stop",
            p.Approve(A, (), DAY, (p.Remedy("timeout", p.Stop()),)),
        ),
        ("WAIT UNTIL a", p.Wait(A, until=True)),
        ("WAIT until", p.Wait(ex.Name("until"))),
    ],
)
def test_the_clauses_for_replies_and_waiting_are_read(logic, body):
    assert steps_of(f"Step 1: Do it\n{logic}")[0].body == body


@pytest.mark.parametrize("words", ["stateful, credential K", "credential K, stateful"])
def test_a_grant_may_be_stateful(words):
    assert parse_plan(plan_text(provider=f"x: execute, {words}")).grants == (p.Grant("x", "execute", ("K",), True),)


def test_null_differs_from_nothing_except_in_a_run_of_the_first_version():
    assert value_of("null") == ex.NULL != value_of("nothing")
    assert parse_plan(plan_text("STOP null"), language=1).steps[0].body.reason == value_of("nothing")


def test_the_formatter_writes_keywords_in_capitals_and_kinds_in_lower_case():
    logic = 'step 1: Go\nuse x.y\nread as LIST,empty if "None"\nwait until Now'
    formatted = format_text(plan_text(logic, "n: REQUIRED Number", "x: EXECUTE, STATEFUL"))
    for line in ("x: execute, stateful", "n: required number", 'READ AS list, EMPTY IF "None"', "WAIT UNTIL Now"):
        assert f"  {line}\n" in formatted


@pytest.mark.parametrize(
    ("logic", "advice"),
    [
        ("USE x.y\nREAD AS json", "record, number"),
        ('USE x.y\nREAD AS text, EMPTY IF "a"', "Only a list"),
        ("APPROVE a\nREAD AS text", "USE or ASK"),
    ],
)
def test_a_misused_read_as_is_explained(logic, advice):
    (problem,) = problems_in(plan_text(f"Step 1: Do it\n{logic}"))
    assert advice in f"{problem.message} {problem.hint}"


def test_the_checker_knows_the_kind_that_was_read():
    read = "Step 1: List\nUSE shop.list_orders\nREAD AS {}\nSAVE AS found\n"
    assert codes(read.format("list") + "FOR EACH each IN found\nEND") == []
    assert codes(read.format("reply") + "RESULT a: found.resources[0].uri") == []
    assert codes(read.format("reply") + "RESULT a: found.orders") == ["unknown_field"]
    assert codes('Step 1: Ask\nASK "?"\nREAD AS number\nSAVE AS n\nRESULT a: n.field') == ["unknown_field"]
    assert codes("RESULT a: n.field", inputs="n: required list") == ["unknown_field"]


@pytest.mark.parametrize(
    ("logic", "said"),
    [
        ('APPROVE "?"\nTIMEOUT 1 day\nIF it times out THEN skip', "never means yes"),
        ('ASK "?"\nIF it fails THEN skip', "TIMEOUT 1 day"),
        ('ASK "?"\nTIMEOUT 1 day\nIF it fails THEN use shop.names', "no tool"),
        ("USE shop.names\nIF it times out THEN skip", "the call fails"),
        ("WAIT UNTIL 5 minutes", "Give a time"),
    ],
)
def test_a_remedy_or_wait_that_cannot_work_is_refused(logic, said):
    assert said in only_problem(f"Step 1: Do it\n{logic}")
