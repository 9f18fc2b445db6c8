import pytest

from tests.support.aol_text import HARBOUR, plan_text, problems_in

CALL = "Step 1: Call\nUSE x.y\n"


@pytest.mark.parametrize(
    ("logic", "place", "code", "advice"),
    [
        ("IF a THEN\nELSE\nEND", (5, 1), "unknown_clause", "OTHERWISE"),
        ("IF a THEN\nELSE IF b THEN\nEND", (5, 1), "unknown_clause", "OTHERWISE IF"),
        ("IF a THEN\nEND IF", (5, 1), "unknown_clause", "END alone"),
        ("IF a == 1 THEN\nEND", (4, 6), "syntax_error", "`is`"),
        ("IF a = 1 THEN\nEND", (4, 6), "syntax_error", "`is`"),
        ("IF a > 1 THEN\nEND", (4, 6), "syntax_error", "is more than"),
        ("IF a is greater than 1 THEN\nEND", (4, 17), "syntax_error", "is more than"),
        ("IF not a THEN\nEND", (4, 8), "syntax_error", "is false"),
        ("IF a is a file THEN\nEND", (4, 16), "syntax_error", "`exists`"),
        ("IF a\nEND", (4, 5), "syntax_error", "IF condition THEN"),
        ("IF a THEN FINISH", (4, 11), "syntax_error", "next line"),
        ("WHILE a\nFINISH\nUNTIL a\nEND", (4, 1), "unknown_clause", "REPEAT UP TO"),
        ("STOP 'it is #1'", (4, 6), "syntax_error", "double quotes"),
        ("a = 1", (4, 1), "unknown_clause", "SET name TO value"),
        ("SET a = 1\nCHECK a", (4, 7), "syntax_error", "SET name TO value"),
        ("SET a TO b[-1]", (4, 12), "syntax_error", "last of"),
        ("SET a TO len(b)", (4, 10), "unknown_function", "count of"),
        ("SET a TO", (4, 9), "syntax_error", "A value is missing"),
        ("SET a TO 1 ＋ 2", (4, 12), "syntax_error", "U+FF0B"),
        ("SET true TO 1", (4, 5), "bad_name", "another name"),
        ("SET a TO 1e999", (4, 10), "bad_number", "quotes"),
        ("SET a TO " + "9" * 5000, (4, 10), "bad_number", "quotes"),
        ("SET a TO 1e99999999999 days", (4, 10), "bad_number", "quotes"),
        ("SET a TO b[" + "9" * 5000 + "]", (4, 12), "bad_number", "smaller"),
        ("WAIT 10 min", (4, 9), "syntax_error", "minutes"),
        ("WAIT n minutes", (4, 8), "syntax_error", "n * 1 minute"),
        ('STOP "oops\nFINISH', (4, 6), "unclosed_text", "closing quote"),
        ('STOP """oops\nFINISH', (4, 6), "unclosed_text", "closing quote"),
        ("SET a TO [1, 2\nStep 1: Next", (4, 10), "unclosed_bracket", "`]`"),
        ("Step 1. Call\nUSE x.y", (4, 7), "syntax_error", "colon"),
        ("**Step 1:** Call\nUSE x.y", (4, 1), "unknown_clause", "Markdown"),
        ("Step 1: Call\nUSE x.y WITH a: 1\nSAVE AS b", (5, 9), "syntax_error", "WITH on a line of its own"),
        ("Step 1: Call\nUSE search", (5, 5), "syntax_error", "extension.tool"),
        ("Step 1: Call\nCALL x.y\nWITH a: 1", (5, 1), "unknown_clause", "USE extension.tool"),
        (CALL + "WITH a = 1", (6, 8), "syntax_error", "colon"),
        (CALL + "WITH a: 1\nb: 2", (7, 1), "unknown_clause", "comma"),
        (CALL + "CHEK a", (6, 1), "unknown_clause", "`CHECK`"),
        (CALL + "IF it fails THEN panic", (6, 18), "syntax_error", "ask the user"),
        (CALL + "IF it fails THEN retry 1.5 times", (6, 24), "bad_number", "whole"),
        (CALL + "SAVE AS a\nSAVE AS b", (7, 1), "repeated_clause", "SAVE AS"),
        (CALL + "USE x.z", (6, 1), "missing_step_line", "Step <number>"),
        (CALL + "SHOW a", (6, 1), "misplaced_clause", "APPROVE or ASK"),
        (CALL + "Step 1: Again", (6, 6), "duplicate_step", "line 4"),
        (CALL + 'CHECK a satisfies "x" with confidence 70', (6, 39), "bad_number", "0.7"),
        ('IF a satisfies "x" THEN\nEND', (4, 6), "satisfies_outside_check", "CHECK"),
        ("SET a TO 1\nIF it fails THEN skip", (5, 1), "misplaced_clause", "USE or RUN"),
        ("FOR EACH a IN b\nFINISH\nRESULT a: 1", (4, 1), "missing_end", "END"),
        ("FINISH\nEND", (5, 1), "unexpected_end", "Remove"),
        ("OTHERWISE", (4, 1), "misplaced_clause", "no IF"),
        ("IF a THEN\nOTHERWISE\nOTHERWISE\nEND", (6, 1), "misplaced_clause", "last arm"),
        ("REPEAT UP TO 3 TIMES\nEND", (4, 1), "missing_until", "UNTIL"),
        ("REPEAT UP TO 3\nUNTIL a\nEND", (4, 14), "missing_unit", "TIMES"),
        ("REPEAT 3 TIMES\nUNTIL a\nUNTIL b\nEND", (6, 1), "repeated_clause", "`or`"),
        ("REPEAT 3 TIMES, 2 AT A TIME\nUNTIL a\nEND", (5, 1), "conflicting_clauses", "AT A TIME"),
        ("REPEAT 3 TIMES\nFINISH\nCARRY a STARTING WITH 1, THEN 2\nEND", (6, 1), "misplaced_clause", "before"),
        ("REPEAT 3 TIMES\nCOLLECT a AS b\nFINISH\nEND", (6, 1), "misplaced_step", "COLLECT"),
        ("REPEAT 3 TIMES\nIF a THEN\nCOLLECT a AS b\nEND\nEND", (6, 1), "misplaced_clause", "directly inside"),
        ("RESULT a: 1\nFINISH\nFINISH", (5, 1), "misplaced_step", "RESULT"),
        ("FINISH\nLIMIT 3 calls", (5, 1), "misplaced_clause", "PROVIDER"),
        ("SET a TO 1" + " + 1" * 130, (4, 10), "too_deep", "SET"),
        ("SET a TO " + "item " * 3000, (4, 1), "too_deep", "SET"),
        ('STOP "a\x00"', (4, 8), "bad_encoding", "UTF-8"),
        ('STOP "a\ud800"', (4, 8), "bad_encoding", "UTF-8"),
        ("# nothing yet", (3, 1), "empty_plan", "Add a step"),
    ],
    ids=lambda given: ascii(given)[:30],
)
def test_a_slip_gets_one_diagnostic_with_its_place_and_a_way_out(logic, place, code, advice):
    (problem,) = problems_in(plan_text(logic))
    assert (problem.line, problem.column, problem.code) == (*place, code)
    assert advice in f"{problem.message} {problem.hint}"


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("", [(1, "missing_section")] * 3),
        ("PROVIDER\nWORKFLOW LOGIC\nFINISH", [(2, "missing_section")]),
        ("PROVIDER\nUSER INPUTS\nStep 1: Go\nUSE x.y", [(3, "missing_section")]),
        ("x: execute\nUSER INPUTS\nWORKFLOW LOGIC\nFINISH", [(1, "missing_section")]),
        ("USER INPUTS\nPROVIDER\nWORKFLOW LOGIC\nFINISH", [(2, "misplaced_section")]),
        ("PROVIDERS\nINPUTS:\na: 1\nWORKFLOW LOGIC\nFINISH", [(1, "unknown_section"), (2, "unknown_section")]),
        (
            plan_text(provider="x: write\nLIMIT 5\nLIMIT 0 calls"),
            [(2, "syntax_error"), (3, "bad_limit"), (4, "bad_limit")],
        ),
        (plan_text(inputs="prompt: a harbour town"), [(3, "syntax_error")]),
        (
            f"Here's the \"plan:\n```\n{plan_text()}\n```\nEnjoy (it",
            [(1, "text_outside_plan"), (8, "text_outside_plan")],
        ),
        (plan_text('STOP "café"').encode("cp1252"), [(4, "bad_encoding")]),
    ],
)
def test_faults_in_the_frame_of_a_plan_are_named(text, found):
    assert [(problem.line, problem.code) for problem in problems_in(text)] == found


def test_all_syntax_errors_are_reported_at_once():
    text = HARBOUR.replace("SAVE AS script", "SAVE script").replace("FOR EACH", "FOR").replace("is at least", ">=")
    problems = problems_in(text)
    assert [problem.line for problem in problems] == [19, 28, 50]
    assert not any("Expected" in problem.render() for problem in problems)


def test_a_file_that_is_no_plan_gets_a_bounded_report():
    problems = problems_in("lorem ipsum dolor\n" * 10_000)
    assert len(problems) == 201
    assert problems[-1].code == "too_many_problems"
