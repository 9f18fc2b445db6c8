import codecs
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from paws_aol import expressions as ex
from paws_aol import plan as p
from paws_aol.aol_parser import parse_plan
from tests.support.aol_text import EVERYTHING, HARBOUR, parse_with_any_sub_plan, plan_text, steps_of

A, B = ex.Name("a"), ex.Name("b")
TOOL = p.ToolName("x", "y")


def call_with(clauses):
    return steps_of(f"Step 1: Call\nUSE x.y\n{clauses}")[0].body


def test_the_sections_give_grants_limits_inputs_and_results():
    plan = parse_plan(HARBOUR)
    assert plan.title == "Harbour at dawn"
    assert plan.grants[1] == p.Grant("gemini", "execute", ("GEMINI_API_KEY",))
    assert plan.limits == (p.Limit("calls", 600), p.Limit("seconds", 21_600))
    assert plan.inputs[1:] == (p.Input("opening", ex.Text(("harbour.png",)), True), p.Input("shots", ex.Number(100)))
    assert plan.results == (ex.Pair("film", ex.Name("film")),)
    assert [step.label for step in p.walk(plan.steps)] == ["1", "2", "3", "3.1", "3.2", "4"]


def test_the_rarer_lines_of_each_section_are_read():
    plan = parse_with_any_sub_plan(EVERYTHING)
    assert plan.grants == (p.Grant("files", "read-only"), p.Grant("brave-search", "execute", ("BRAVE_KEY", "BRAVE_ID")))
    assert plan.limits == (p.Limit("tokens", 200_000),)
    assert plan.inputs[0] == p.Input("region", None)
    assert plan.remedies == (p.Remedy("call", p.Retry(5, ex.Number(30))),)
    assert [pair.name for pair in plan.results] == ["total", "chart", "rounds"]
    assert plan.steps[1].description == 'Read sheet #1, "quickly"'


def test_nodes_know_their_line_and_column():
    call = parse_plan(HARBOUR).steps[0].body
    inserted = call.arguments[0].value.parts[1]
    lines = HARBOUR.split("\n")
    for node, word in ((call.target, "llm."), (call.save_as, "script"), (inserted, "shots}")):
        assert lines[node.line - 1][node.column - 1 :].startswith(word)


@pytest.mark.parametrize(
    ("logic", "body"),
    [
        ("USE everything.get-sum", p.Call(p.ToolName("everything", "get-sum"))),
        ("USE travel.Buses.FindBus", p.Call(p.ToolName("travel", "Buses.FindBus"))),
        ("SET a TO b\nCHECK a", p.Set(p.Binding("a"), B, (ex.IsTrue(A),))),
        ("APPROVE a\nSHOW a, b", p.Approve(A, (A, B))),
        ("APPROVE a, SHOW b", p.Approve(A, (B,))),
        ("ASK a\nSAVE AS b\nSHOW a", p.Ask(A, (A,), p.Binding("b"))),
        ("ASK a,\nSAVE AS b", p.Ask(A, (), p.Binding("b"))),
        ("WAIT 10 minutes", p.Wait(ex.Number(600))),
        ("STOP a", p.Stop(A)),
        ("FINISH", p.Finish()),
        ("", p.Open()),
        ("CHECK a\nSAVE AS a", p.Open(p.Binding("a"), (ex.IsTrue(A),))),
        ("IN PARALLEL\nFINISH\nEND", p.Parallel((p.Step("1+1", "", p.Finish()),))),
        ("REPEAT a TIMES\nEND", p.Loop("times", A, ())),
        ("REPEAT UP TO a TIMES\nUNTIL b\nEND", p.Loop("up to times", A, (), until=ex.IsTrue(B))),
        ("REPEAT UP TO 2 hours\nUNTIL b\nEND", p.Loop("up to duration", ex.Number(7200), (), until=ex.IsTrue(B))),
        (
            "FOR EACH a IN b, 4 AT A TIME, NUMBERED i\nCOLLECT a AS c,\nIF b\nEND",
            p.Loop(
                "for each",
                B,
                (),
                p.Binding("a"),
                p.Binding("i"),
                ex.Number(4),
                collects=(p.Collect(A, p.Binding("c"), ex.IsTrue(B)),),
            ),
        ),
        (
            "REPEAT a TIMES\nCARRY c STARTING WITH a,\n THEN b\nEND",
            p.Loop("times", A, (), carries=(p.Carry(p.Binding("c"), A, B),)),
        ),
        (
            "IF a THEN\nOTHERWISE IF b THEN\nFINISH\nOTHERWISE\nEND",
            p.Branch((p.Arm(ex.IsTrue(A), ()), p.Arm(ex.IsTrue(B), (p.Step("1+1", "", p.Finish()),)), p.Arm(None, ()))),
        ),
    ],
)
def test_a_step_takes_the_body_below_it(logic, body):
    assert steps_of(f"Step 1: Do it\n{logic}") == (p.Step("1", "Do it", body),)


def test_the_clauses_of_a_call_come_in_any_order():
    clauses = ["SAVE AS a", "WITH a: b", "TIMEOUT a", "NEEDS APPROVAL", "UNDO USING x.y WITH b: a", "SAFE TO REPEAT"]
    undo = p.Undo(TOOL, (ex.Pair("b", A),))
    wanted = p.Call(TOOL, (ex.Pair("a", B),), p.Binding("a"), (), A, True, undo, True)
    assert call_with("\n".join(clauses)) == call_with("\n".join(reversed(clauses))) == wanted


def test_arguments_add_up_over_lines_and_may_have_odd_names():
    call = call_with('WITH a: 1,\n\n  # why\n  "odd {name}": 2,\nWITH max-results: 3,\nSAVE AS b')
    assert [pair.name for pair in call.arguments] == ["a", "odd {name}", "max-results"]
    assert call.save_as == p.Binding("b")


@pytest.mark.parametrize(
    ("written", "action"),
    [
        ("retry", p.Retry(3)),
        ("retry once", p.Retry(1)),
        ("retry twice", p.Retry(2)),
        ("retry 5 times", p.Retry(5)),
        ("retry up to 7 times after 30 seconds", p.Retry(7, ex.Number(30))),
        (
            "retry with seed+1, a: b, n - 2",
            p.Retry(3, None, (p.Increment("seed", 1), ex.Pair("a", B), p.Increment("n", -2))),
        ),
        ("retry after a,\n with a: b", p.Retry(3, A, (ex.Pair("a", B),))),
        ("retry with a: b after a", p.Retry(3, A, (ex.Pair("a", B),))),
        ("use x.y", p.UseOther(TOOL, None)),
        ("use x.y with a: b", p.UseOther(TOOL, (ex.Pair("a", B),))),
        ("replan", p.Replan()),
        ("skip", p.Skip()),
        ("skip with a", p.Skip(A)),
        ("stop", p.Stop()),
        ("stop a", p.Stop(A)),
        ("ask the user", p.AskUser()),
    ],
)
def test_each_remedy_is_read(written, action):
    assert call_with(f"IF it fails THEN {written}").remedies == (p.Remedy("any", action),)


def test_each_failure_is_read():
    failures = ("validation fails", "the call fails", "it fails", "it still fails")
    call = call_with("\n".join(f"IF {failure} THEN skip" for failure in failures))
    assert [remedy.on for remedy in call.remedies] == ["validation", "call", "any", "any"]


def test_steps_without_a_step_line_are_labelled_after_the_last_number():
    steps = steps_of("SET a TO 1\nStep 3.1: One\nWAIT 1\nWAIT 2\nIF a THEN\nSTOP\nEND\nStep 4: Open\nSAVE AS b\nFINISH")
    assert [step.label for step in p.walk(steps)] == ["0+1", "3.1", "3.1+1", "3.1+2", "3.1+3", "4", "4+1"]


def test_a_description_that_ends_in_a_comma_goes_on_but_never_swallows_a_clause():
    first, second = steps_of("Step 1: Fetch it,\n  then rest\nStep 2: Pause,\nWAIT 1")
    assert first.description == "Fetch it, then rest"
    assert second.body == p.Wait(ex.Number(1))


GRAMMAR = Path(p.__file__).with_name("aol.tx").read_text(encoding="utf-8")
KEYWORDS = sorted(set(re.findall(r"'([A-Za-z]+)'", GRAMMAR)))


@pytest.mark.parametrize("name", [*KEYWORDS, "count", "first", "provider", "größe", "名前", "हिन्दी", "_a1"])
def test_no_word_is_reserved_and_names_may_use_any_script(name):
    logic = f"Step 1: Call\nUSE x.y\nWITH a: 1,\n{name}: [\n{name}\n]\nSAVE AS {name}\nCHECK {name}.{name} is 1"
    plan = parse_plan(plan_text(f'{logic}\nRESULT {name}: "{{{name}}}"', f"{name}: 1\nresource {name}: required"))
    assert [(given.name, given.resource) for given in plan.inputs] == [(name, False), (name, True)]
    assert plan.steps[0].body.arguments[1] == ex.Pair(name, ex.ListOf((ex.Name(name),)))
    assert plan.steps[0].body.checks == (ex.Compare("is", ex.Member(ex.Name(name), name), ex.Number(1)),)
    assert plan.results == (ex.Pair(name, ex.Text((ex.Name(name),))),)


VARIANTS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "bom in text": lambda text: "\ufeff" + text,
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "tabs": lambda text: re.sub(r"(?m)^ +(?=[A-Z]{2})|(?<=USE) ", "\t", text),
    "no-break spaces": lambda text: re.sub(r"(?m)^ +(?=[A-Z]{2})|(?<=Step) |(?<=SAVE) ", "\u00a0", text),
    "curly quotes": lambda text: re.sub(r'(?<!")"(?!quickly)([^"\n]+)"', r"“\1”", text),
    "curly triple quotes": lambda text: text.replace('STOP """', "STOP “““").replace('"""', "”””"),
    "colons": lambda text: re.sub(r"(?m)^(PROVIDER|USER INPUTS|WORKFLOW LOGIC)$", r"\1:", text),
    "fence": lambda text: f"```aol\n{text}```\n",
    "lower case": lambda text: re.sub(r"\b(?:[A-Z]{2,}|Step)\b", lambda word: word.group().lower(), text),
    "trailing spaces": lambda text: re.sub(r"(?m)(?<=[A-Z,])$", "  ", text),
}


@pytest.mark.parametrize("text", [HARBOUR, EVERYTHING], ids=["harbour", "everything"])
@pytest.mark.parametrize("variant", VARIANTS)
def test_a_plan_reads_the_same_however_it_was_saved(text, variant):
    plan = parse_with_any_sub_plan(VARIANTS[variant](text))
    assert plan == parse_with_any_sub_plan(text)
    again = parse_with_any_sub_plan(plan.text)
    assert (again, again.text, again.steps[-1].line) == (plan, plan.text, plan.steps[-1].line)


def test_a_fence_inside_a_text_is_part_of_the_text():
    logic = 'STOP """\n```json\n# {}\n```\n"""'
    assert parse_plan(f"```\n{plan_text(logic)}\n```").steps[0].body.reason == ex.Text(("```json\n# {}\n```",))


def test_threads_can_parse_at_once():
    texts = [plan_text(f"SET {'a' * length} TO [{length}]") for length in range(1, 40)]
    with ThreadPoolExecutor(4) as threads:
        names = [plan.steps[0].body.name.name for plan in threads.map(parse_plan, texts)]
    assert names == ["a" * length for length in range(1, 40)]


def test_a_plan_past_the_limits_is_refused_before_textx_is_even_imported():
    program = """
import sys
from paws_aol.aol_parser import parse_plan, PlanError
head = "PROVIDER\\nUSER INPUTS\\nWORKFLOW LOGIC\\n"
for logic in ("#" * 1_000_001, "FINISH\\n" * 5001, "IF a THEN\\n" * 33, "STOP " + "[" * 33, "STOP 1" + "+1" * 400_000):
    try:
        parse_plan(head + logic)
    except PlanError as error:
        print(error.diagnostics[0].code)
print("textx" in sys.modules)
"""
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert printed.split() == ["too_large", "too_many_steps", "too_deep", "too_deep", "too_deep", "False"]


def test_a_plan_at_the_limits_is_read():
    assert len(steps_of("".join(f"Step {number}: Pause\nWAIT 1\n" for number in range(5000)))) == 5000
    deepest = "{a: 1 + first of " * 32 + "1" + "}" * 32
    steps = steps_of("IF a THEN\n" * 32 + f"STOP {deepest}\nSTOP {'[' * 32}{']' * 32}\n" + "END\n" * 32)
    assert len(list(p.walk(steps))) == 34
    assert call_with(f"CHECK {'(' * 32}a is 1{')' * 32}").checks == (ex.Compare("is", A, ex.Number(1)),)
