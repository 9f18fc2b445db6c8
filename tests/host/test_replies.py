"""What a host sees through the six tools, over stdio, with a real downstream server."""

import json
from pathlib import Path

import pytest

from tests.support.engine import plan
from tests.support.fixture_server import fixture_entry, read_ledger
from tests.support.host import hosting, write_config


@pytest.fixture(scope="module")
def ledger(tmp_path_factory):
    return tmp_path_factory.mktemp("ledger")


@pytest.fixture(scope="module")
async def host(tmp_path_factory, ledger):
    home = tmp_path_factory.mktemp("home")
    write_config(home, mcpServers={"t": fixture_entry(ledger), "gone": {"command": "no-such-program"}})
    async with hosting(home) as connected:
        yield connected


def labels(ledger):
    return [call["arguments"].get("label") for call in read_ledger(ledger, "effect")]


async def test_a_run_of_500_steps_has_a_small_status_and_pages_its_events(host):
    status = await host.run(
        aol=plan("Step 1: All\n REPEAT 500 TIMES\n Step 1.1: One\n USE t.echo\n WITH value: 1\n END")
    )
    assert status["progress"] == {"done": 500, "total": 500}
    assert len(json.dumps(status)) < 2000
    seen = []
    while len(seen) < status["last_event"]:
        page = await host.call("get_status", run_id=status["run_id"], after_event=len(seen))
        seen += [event["seq"] for event in page["events"]]
    assert seen == list(range(1, status["last_event"] + 1))


async def test_a_5_mb_result_is_cut_and_offered_as_a_file(host):
    status = await host.run(aol=plan("Step 1: Big\n USE t.big\n WITH size: 5000000\n SAVE AS v\nRESULT v: v, n: 1"))
    assert len(json.dumps(status)) < 5000
    assert ("[cut: 5,000,000" in status["results"]["v"], status["results"]["n"]) == (True, 1)
    assert len(json.loads(Path(status["cut"][0]["file"]).read_text(encoding="utf-8"))["v"]) == 5_000_000


async def test_one_status_tells_all_about_a_failure_in_round_7_and_nothing_after_it_starts(host, ledger):
    logic = """
        Step 1: All
          REPEAT 9 TIMES, NUMBERED n
            Step 1.1: Trouble
              IF n is 7 THEN
                Step 1.1.1: Fail
                  USE t.fail
                  WITH message: "The kiln is cold."
              END
            Step 1.2: After
              USE t.effect
              WITH label: "round {n}"
          END
    """
    status = await host.run(aol=plan(logic))
    (question,) = status["questions"]
    assert (question["step"], question["details"]["line"], question["details"]["attempt"]) == ("1.1.1[7]", 10, 1)
    assert "The kiln is cold." in question["message"]
    assert "retry" in status["next"]
    assert [label for label in labels(ledger) if label.startswith("round")][-1] == "round 6"
    assert (await host.call("cancel_workflow", run_id=status["run_id"]))["state"] == "cancelled"


async def test_inputs_as_json_text_and_blank_arguments_give_the_same_run(host):
    aol = plan("RESULT text: text, n: n", inputs='text: ""\nn: 0')
    blanks = dict.fromkeys(("plan_id", "prompt", "resources", "from_run", "redo", "wait_seconds"), "")
    inputs = {"text": '{"a": 1}', "n": "3"}
    first = await host.run(aol=aol, inputs=json.dumps(inputs), request_id="same", **blanks)
    assert first["results"] == {"text": '{"a": 1}', "n": 3}
    assert (await host.run(aol=aol, inputs=inputs, request_id="same"))["run_id"] == first["run_id"]


async def test_a_missing_command_is_named_before_any_step_runs_and_harms_no_other_extension(host, ledger):
    logic = 'Step 1: A\n USE t.effect\n WITH label: "too early"\nStep 2: B\n USE gone.anything'
    refusal = await host.call("run_workflow", aol=plan(logic, "t: execute\ngone: execute"), fails=True)
    assert "no-such-program" in json.dumps(refusal["diagnostics"])
    assert "too early" not in labels(ledger)
    health = {each["name"]: each["status"] for each in (await host.call("list_extensions"))["extensions"]}
    assert (health["gone"], health["t"], health["files"]) == ("unavailable", "ready", "ready")


async def test_an_unknown_tool_argument_and_value_are_reported_at_once_and_no_run_is_made(host):
    runs = (await host.call("get_status"))["runs"]
    logic = (
        "Step 1: A\n USE t.ecko\nStep 2: B\n USE t.effect\n WITH lable: 1\nStep 3: C\n USE t.echo\n WITH value: ghost"
    )
    refusal = await host.call("run_workflow", aol=plan(logic), fails=True)
    found = [(each["code"], each["line"]) for each in refusal["diagnostics"]]
    assert found == [("unknown_tool", 7), ("unknown_argument", 10), ("unknown_name", 13)]
    assert (await host.call("get_status"))["runs"] == runs


async def test_several_questions_are_answered_in_one_call(host):
    logic = 'Step 1: All\n REPEAT 3 TIMES, 3 AT A TIME\n Step 1.1: One\n APPROVE "Go?"\n END'
    status = await host.run(aol=plan(logic))
    names = ", ".join(question["question_id"] for question in status["questions"])
    status = await host.call("approve", run_id=status["run_id"], question_id=names, decision="approve")
    assert (await host.settle(status))["progress"] == {"done": 3, "total": 3}


async def test_a_query_finds_tools_with_their_schemas(host):
    found = (await host.call("list_extensions", query="add whole numbers"))["tools"][0]
    assert (found["name"], list(found["input_schema"]["properties"])) == ("t.add", ["a", "b"])


@pytest.mark.parametrize(
    ("tool", "arguments", "code"),
    [
        ("get_status", {"run_id": "../../etc"}, "unknown_run"),
        ("get_status", {"runid": "x"}, "unknown_argument"),
        ("run_workflow", {}, "bad_request"),
        ("run_workflow", {"aol": "x", "inputs": "not json"}, "bad_argument"),
        ("run_workflow", {"prompt": "x", "resources": ["/no/such/file"]}, "missing_resource"),
        ("approve", {"run_id": "x"}, "missing_argument"),
        ("list_extensions", {"extension": "fils"}, "unknown_extension"),
    ],
)
async def test_a_faulty_call_gets_a_stable_code(host, tool, arguments, code):
    assert (await host.call(tool, fails=True, **arguments))["error"]["code"] == code
