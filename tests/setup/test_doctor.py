import json
import socket

from typer.testing import CliRunner

from paws.client.bundled import BUNDLED
from paws.config.home import Home
from paws.fronts.cli.main import app
from paws.security.vault import Vault
from tests.support.fixture_server import fixture_entry
from tests.support.model_stand_in import Failure, ModelStandIn


def doctor(*options, start=(), servers=None, **config):
    """The exit code, and each subject's last finding. Bundled extensions take a second each, so most are off."""
    off = {name: {"disabled": True} for name in BUNDLED if name not in start}
    if not (file := Home.locate().config).exists():
        file.write_text(json.dumps({"mcpServers": off | (servers or {}), **config}), encoding="utf-8")
    result = CliRunner().invoke(app, ["doctor", "--json", *options], catch_exceptions=False)
    return result.exit_code, {each["subject"]: each for each in json.loads(result.stdout)["findings"]}


def faults(findings):
    assert all(each["remedy"] for each in findings.values() if each["status"] == "fault")
    return {subject for subject, each in findings.items() if each["status"] == "fault"}


def test_what_is_merely_not_set_up_is_no_fault():
    code, findings = doctor(start=("files", "gemini", "llm"))
    assert (code, faults(findings)) == (0, set())
    assert findings["extension files"]["status"] == "ok"
    assert findings["extension gemini"]["status"] == "unused"
    assert "paws secret set GEMINI_API_KEY" in findings["extension gemini"]["remedy"]


def test_each_extension_that_was_asked_for_and_does_not_work_is_a_fault(tmp_path):
    servers = {"good": fixture_entry(tmp_path), "absent": {"command": "no-such-program"}, "gemini": {"approve": ["*"]}}
    code, findings = doctor(servers=servers, aprovals="human")
    assert (code, faults(findings)) == (1, {"extension absent", "extension gemini"})
    assert "approvals" in findings["configuration"]["message"]


def test_a_broken_configuration_store_and_vault_are_all_reported_and_left_alone():
    home = Home.locate()
    for file in (home.config, home.database, home.vault):
        file.write_bytes(b"{\n broken" * 100)
    code, findings = doctor()
    assert (code, faults(findings)) == (1, {"configuration", "store", "vault"})
    assert "line 2" in findings["configuration"]["message"]
    assert {file.read_bytes() for file in (home.config, home.database, home.vault)} == {b"{\n broken" * 100}
    assert "3 faults to mend." in CliRunner().invoke(app, ["doctor"]).stdout


def test_a_model_with_no_key_or_no_server_is_a_fault():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        judge = {"model": "local", "baseUrl": f"http://127.0.0.1:{closed.getsockname()[1]}/v1"}
        code, findings = doctor(models={"writer": {"model": "anthropic:any"}, "judge": judge})
    assert (code, faults(findings)) == (1, {"model writer", "model judge"})


def test_a_model_is_asked_only_on_request_and_its_key_is_not_shown():
    Vault(Home.locate()).set("MODEL_KEY", "sk-very-secret-key")
    with ModelStandIn([Failure(401, "Bad key sk-very-secret-key")]) as model:
        code, findings = doctor(models={"planner": {**model.settings, "apiKey": "${MODEL_KEY}"}})
        assert (code, findings["vault"]["status"], model.requests) == (0, "ok", [])
        code, findings = doctor("--ask-models")
        assert (code, len(model.requests)) == (1, 1)
    assert "model planner" in faults(findings)
    assert "very-secret" not in json.dumps(findings)
