"""Plans run by the whole engine over a probing extension, on scratch files and loopback servers."""

import base64
import json
import os
import socket
import subprocess
import sys
from urllib.parse import quote

import pytest
from mcp import Client, StdioServerParameters

import paws
from paws.security.vault import Vault
from paws_schemas.diagnostics import PlanError
from tests.support import sandbox_probe
from tests.support.model_stand_in import Failure, ModelStandIn

KEY = "sk-Qx7/quoted+in=an/error-93kfj2"
OTHER_KEY = "sk-belongs-to-another-extension"
PAWS = [sys.executable, "-c", "from paws.fronts.cli.main import main; main()"]


def probe(**entry):
    return {"command": sys.executable, "args": [sandbox_probe.__file__], "mode": "legacy", **entry}


def attempt(number, action, text, *clauses, extension="probe"):
    use = f"USE {extension}.attempt\nWITH action: {json.dumps(action)}, text: {json.dumps(str(text))}"
    return "\n".join([f"Step {number}: Try to {action}", use, f"SAVE AS step{number}", *clauses])


@pytest.fixture
def plan(home, tmp_path, monkeypatch):
    monkeypatch.setenv("PAWS_HOME", str(home.root))
    Vault(home).set("KEY", KEY)

    def plan(servers, *lines, **config):
        home.config.write_text(json.dumps({"mcpServers": servers, **config}), encoding="utf-8")
        provider = [f"{name}: execute" for name in servers]
        path = tmp_path / "plans" / "plan.aol"
        path.parent.mkdir(exist_ok=True)
        path.write_text("\n".join(["PROVIDER", *provider, "USER INPUTS", "WORKFLOW LOGIC", *lines]), encoding="utf-8")
        return path

    return plan


def log_of(status):
    return subprocess.check_output([*PAWS, "log", status.run_id, "--json"], encoding="utf-8")


async def test_an_extension_reaches_its_grants_and_its_secret_and_nothing_else(
    sandbox, plan, home, tmp_path, monkeypatch
):
    monkeypatch.setenv("OTHER_KEY", OTHER_KEY)
    (granted := tmp_path / "user/granted.txt").write_text("granted", encoding="utf-8")
    (diary := tmp_path / "diary.txt").write_text("private", encoding="utf-8")
    servers = {
        "probe": probe(env={"KEY": "${KEY}"}, network=False, folders={"read": [str(tmp_path / "user")]}),
        "other": probe(env={"OTHER_KEY": "${OTHER_KEY}"}),
    }
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        steps = [
            attempt(1, "tcp", port, extension="other"),
            attempt(2, "read", granted),
            attempt(3, "env", "KEY"),
            attempt(4, "env", "OTHER_KEY"),
            attempt(5, "read", diary),
            attempt(6, "write", diary),
            attempt(7, "write", granted),
            attempt(8, "read", home.root / "vault.json"),
            attempt(9, "read", home.root / "vault.key"),
            attempt(10, "tcp", port),
        ]
        every = ", ".join(f"step{number}" for number in range(1, 11))
        status = await paws.run_workflow(plan(servers, *steps, f"RESULT outcomes: [{every}]"))
    outcomes = status.results["outcomes"]
    assert [outcome["done"] for outcome in outcomes] == [True] * 4 + [False] * 6
    assert [outcome["value"] for outcome in outcomes[1:4]] == ["granted", "[paws-secret:KEY]", None]
    assert [path.read_text(encoding="utf-8") for path in (diary, granted)] == ["private", "granted"]


async def test_an_extension_that_crashes_or_eats_memory_fails_only_its_own_step(sandbox, plan):
    steps = [
        attempt(1, "crash", "", 'IF it fails THEN skip with "crashed"'),
        attempt(2, "allocate", 400),
        attempt(3, "allocate", 1),
    ]
    status = await paws.run_workflow(
        plan({"probe": probe(memoryMb=200)}, *steps, "RESULT all: [step1, step2.value, step3.done]")
    )
    assert (status.state, status.results) == ("succeeded", {"all": ["crashed", "MemoryError", True]})


async def test_a_path_outside_the_grants_waits_for_a_person_and_nothing_is_sent(plan, tmp_path):
    step = attempt(1, "read", "", f"WITH path: {json.dumps(str(tmp_path / 'diary.txt'))}", "IF it fails THEN stop")
    status = await paws.run_workflow(plan({"probe": probe()}, step))
    (question,) = status.questions
    assert (status.state, question.human_only) == ("waiting", True)
    assert question.details["folders"] == [{"path": str(tmp_path.resolve()), "access": "read"}]
    assert "ACTION_START" not in log_of(status)


async def test_a_plan_cannot_hand_one_extensions_secret_to_another(plan):
    passing = 'Step 2: Pass it on\nUSE other.attempt\nWITH action: "env", text: step1.value\nIF it fails THEN stop'
    servers = {"probe": probe(env={"KEY": "${KEY}"}), "other": probe()}
    status = await paws.run_workflow(plan(servers, attempt(1, "env", "KEY"), passing))
    assert status.state == "failed"
    assert "holds a masked secret" in status.error.message


async def test_a_key_quoted_in_an_error_is_in_no_event_file_reply_log_or_prompt(plan, home, capfd, caplog):
    steps = [attempt(1, "long_key", "KEY"), attempt(2, "quote_key", "KEY", "IF it fails THEN replan")]
    with ModelStandIn([Failure(401, f"Incorrect API key provided: {KEY}")]) as model:
        models = {"planner": model.settings | {"apiKey": "${KEY}"}}
        status = await paws.run_workflow(plan({"probe": probe(env={"KEY": "${KEY}"})}, *steps, models=models))
    places = {
        "prompts": " ".join(request.text for request in model.requests),
        "reply": status.model_dump_json(),
        "events": log_of(status),
        "standard error": (home.logs / "extension-probe.log").read_text(encoding="utf-8"),
    }
    assert [name for name, text in places.items() if "[paws-secret:KEY]" not in text] == []
    places |= {str(path): path.read_bytes().decode("latin-1") for path in home.root.rglob("*") if path.is_file()}
    places["terminal"] = "".join(capfd.readouterr()) + caplog.text
    forms = (KEY, quote(KEY, safe=""), base64.b64encode(f"me:{KEY}".encode()).decode()[4:-4])
    assert [name for name, text in places.items() if any(form in text for form in forms)] == []


async def test_a_missing_credential_is_named_before_the_run_starts(plan):
    path = plan({"probe": probe(env={"TOKEN": "${NOT_STORED}"})}, attempt(1, "env", "TOKEN"))
    with pytest.raises(PlanError, match="paws secret set NOT_STORED"):
        await paws.run_workflow(path)


async def test_the_agent_that_started_a_run_cannot_release_a_human_only_question(plan, home):
    path = plan({"probe": probe(approve=["att*"])}, attempt(1, "niceness", ""), openPage=False)
    served = StdioServerParameters(command=PAWS[0], args=[*PAWS[1:], "serve"], env=dict(os.environ))
    async with Client(served) as agent:
        started = await agent.call_tool("run_workflow", {"aol": path.read_text(encoding="utf-8"), "wait_seconds": 50})
        run_id, [question] = started.structured_content["run_id"], started.structured_content["questions"]
        answer = {"run_id": run_id, "question_id": question["question_id"], "decision": "approve"}
        refusal = await agent.call_tool("approve", answer)
    assert question["human_only"]
    assert refusal.is_error
    assert f"paws approve {run_id}" in refusal.content[0].text
    assert subprocess.run([*PAWS, "approve", run_id], capture_output=True).returncode == 0


async def test_one_paws_runs_as_anothers_extension_with_a_home_of_its_own(sandbox, plan, tmp_path):
    inner = "PROVIDER\ndata: execute\nUSER INPUTS\nWORKFLOW LOGIC\n"
    inner += "Step 1: Add\nUSE data.sum\nWITH items: [1, 2]\nSAVE AS n\nRESULT n: n"
    entry = {"command": PAWS[0], "args": [*PAWS[1:], "serve"], "env": {"PAWS_HOME": str(tmp_path / "inner")}}
    step = f"Step 1: Hand it on\nUSE inner.run_workflow\nWITH aol: {json.dumps(inner)}, wait_seconds: 50\nSAVE AS run"
    status = await paws.run_workflow(plan({"inner": entry}, step, "RESULT inner: run.results"))
    assert status.results == {"inner": {"n": 3}}
    assert (tmp_path / "inner/paws.db").exists()
