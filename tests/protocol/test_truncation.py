import json
from pathlib import Path

import pytest

from paws.config.home import Home
from paws.service.truncation import truncate_error, truncate_reply
from paws_schemas import replies
from paws_schemas.diagnostics import Diagnostic, PlanError
from paws_schemas.errors import UsageError
from tests.support.engine import plan

LETTERS = pytest.mark.parametrize("letter", ["x", '漢😀\ud800"\n'], ids=["plain", "odd"])


def sent(data):
    """As the client has it, and small enough however it is written."""
    assert len(json.dumps(data)) < 20_000
    assert data["next"]
    return json.loads(json.dumps(data, ensure_ascii=False, allow_nan=False).encode())


def status_of(tmp_path, **fields):
    usual = {"run_id": "run-1", "title": "T", "state": "running", "last_event": 900, "next": "Go on."}
    return replies.RunStatus(**usual | fields, progress=replies.Progress(), workspace=str(tmp_path.resolve()))


def questions(count, text, details):
    kind = {"kind": "approval", "options": ["approve", "reject"]}
    return [replies.Question(question_id=f"q{n}", message=text, details=details, **kind) for n in range(count)]


def diagnostics(count, text):
    def one(line):
        severity = "error" if line == count else "warning"
        return Diagnostic(severity=severity, code="c", line=line, column=1, message=text, hint=text)

    return [one(line) for line in range(1, count + 1)]


def shapes(letter):
    deep = letter * 50_000
    for _ in range(100):
        deep = {"in": [deep]}
    return [
        letter * 99_000,
        [letter * 3] * 30_000,
        {f"{n}{letter * 200}": letter * 200 for n in range(500)},
        [[[float("nan"), letter * 30] * 20] * 20] * 20,
        deep,
    ]


@LETTERS
def test_huge_results_are_cut_and_offered_whole(tmp_path, letter):
    for value in shapes(letter):
        data = sent(truncate_reply(status_of(tmp_path, results={"big": value, "small": 7}), Home(tmp_path)))
        assert data["results"]["small"] == 7
        assert Path(data["cut"][0]["file"]).stat().st_size > 50_000
    sent(truncate_reply(status_of(tmp_path, results={f"r{n}": letter * 99 for n in range(3000)}), Home(tmp_path)))
    sent(truncate_reply(status_of(tmp_path, results={"brief": letter * 99_999}), Home(tmp_path)))


@LETTERS
@pytest.mark.parametrize("length", [10, 400, 4000])
def test_a_status_full_of_everything_keeps_its_first_question_and_event(tmp_path, letter, length):
    text = letter * length
    status = status_of(
        tmp_path,
        title=text,
        questions=questions(50, text, {"show": {"a": text, "b": [text] * 3}, "brief": text}),
        active=[replies.ActiveStep(step="1", description=text, progress={"message": text})] * 20,
        events=[replies.Event(seq=n, time="t", type="FACT", payload={"value": text}) for n in range(1, 101)],
        error=replies.RunError(code="c", message=text),
        warnings=[text] * 300,
    )
    fitted = replies.RunStatus(**sent(truncate_reply(status, Home(tmp_path))))
    assert (fitted.questions[0].question_id, fitted.questions[0].options) == ("q0", ["approve", "reject"])
    assert fitted.events[0].seq == 1 and f"after_event={fitted.events[-1].seq}" in fitted.next


def test_a_brief_of_the_usual_size_survives_beside_other_questions(tmp_path):
    brief = "A line of the brief.\n" * 750
    asked = [*questions(1, "Write it.", {"brief": brief}), *questions(20, "Go?" * 100, {})]
    assert (
        sent(truncate_reply(status_of(tmp_path, questions=asked), Home(tmp_path)))["questions"][0]["details"]["brief"]
        == brief
    )


@LETTERS
@pytest.mark.parametrize(("count", "length"), [(5000, 50), (1, 90_000)])
def test_plans_and_errors_truncate_with_the_error_first(tmp_path, letter, count, length):
    found, long = diagnostics(count, letter * length), letter * 90_000
    reply = replies.PlanReply(status="invalid", plan_id="plan-1", aol=long, brief=long, diagnostics=found, next="Mend.")
    for data in (truncate_reply(reply, Home(tmp_path)), truncate_error(PlanError(found))):
        assert sent(data)["diagnostics"][0]["severity"] == "error"
    assert sent(truncate_error(UsageError("bad", long, long)))["error"]["code"] == "bad"


@LETTERS
@pytest.mark.parametrize("count", [1, 100])
def test_lists_of_extensions_and_runs_fit(tmp_path, letter, count):
    text, schema = letter * 2000, {"properties": {f"p{n}": {"description": letter * 99} for n in range(200)}}
    about = {"description": text, "problem": text, "remedy": text, "warnings": [text], "tools": [text[:60]] * 500}
    extension = replies.ExtensionListing(name="e", status="ready", access="x", sandbox=None, tool_count=500, **about)
    hints = {"read_only": True, "safe_to_repeat": True, "input_schema": schema, "output_schema": schema}
    tools = [replies.ToolListing(name="e.t", description=text, **hints)] * min(count, 30)
    listing = replies.ExtensionList(extensions=[extension] * count, tools=tools, warnings=[text] * 9, next="Use them.")
    fitted = replies.ExtensionList(**sent(truncate_reply(listing, Home(tmp_path))))
    assert fitted.tools[0].name == "e.t" and fitted.extensions[0].name == "e"
    facts = {"state": "failed", "progress": replies.Progress(), "open_questions": 0, "created": "t"}
    runs = replies.RunList(runs=[replies.RunSummary(run_id="r", title=letter * 80, **facts)] * count, next="Look.")
    assert sent(truncate_reply(runs, Home(tmp_path)))["runs"]


async def test_the_status_of_a_five_megabyte_result_is_a_few_kilobytes(engine, connect):
    rows = [{"n": n, "text": "z" * 480} for n in range(10_000)]
    engine.tools.script("big", rows)
    async with connect() as client:
        aol = plan("Step 1: Fetch\nUSE t.big\nSAVE AS rows\nRESULT rows: rows")
        result = await client.call_tool("run_workflow", {"aol": aol})
    assert len(result.content[0].text) < 4000
    assert json.loads(Path(result.structured_content["cut"][0]["file"]).read_bytes()) == {"rows": rows}
