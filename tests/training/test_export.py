import json
import os
from pathlib import Path

import pytest
from typer.testing import CliRunner

from paws.fronts.cli.main import app
from paws_schemas.errors import UsageError
from tests.support.model_stand_in import ModelStandIn

SPLIT = """PROVIDER
data: execute
USER INPUTS
WORKFLOW LOGIC
Step 1: Cut it
USE data.split
WITH text: "a-b", separator: "-"
SAVE AS parts
RESULT parts: parts"""
MISSPELT = SPLIT.replace("data.split", "data.splitt")
FAILING = SPLIT.replace("SAVE AS parts", "SAVE AS parts\nCHECK count of parts is 2").replace('"-"', '"+"')
MENDED = FAILING.replace('"+"', '"-"')
STOPPING = 'PROVIDER\nUSER INPUTS\nWORKFLOW LOGIC\nSTOP "No."'
OTHER_EXTENSIONS = ("files", "llm", "image", "speech", "ffmpeg", "book", "comfyui", "gemini")


def paws(*arguments, exit_code=0):
    result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


def configure(**settings):
    servers = {name: {"disabled": True} for name in OTHER_EXTENSIONS}
    config = Path(os.environ["PAWS_HOME"], "config.json")
    config.write_text(json.dumps({"mcpServers": servers, **settings}), encoding="utf-8")


def exported(path, *options):
    paws("dataset", "export", path, *options)
    return [json.loads(line)["messages"] for line in path.read_text(encoding="utf-8").splitlines()]


def test_a_succeeded_run_gives_its_plan_and_its_repair_with_later_secrets_masked(tmp_path, monkeypatch):
    with ModelStandIn([MISSPELT, SPLIT, STOPPING]) as model:
        configure(models={"planner": model.settings})
        paws("run", "--prompt", "Do the usual for hunter2-very-secret")
        paws("run", "--prompt", "Fail", exit_code=1)
    monkeypatch.setenv("GEMINI_API_KEY", "hunter2-very-secret")

    (request, plan), (same_request, faulty, findings, mended) = exported(tmp_path / "runs.jsonl")
    assert "data.split(" in request["content"] and "Request: Do the usual for" in request["content"]
    assert plan["content"].strip() == SPLIT
    assert (same_request, mended) == (request, plan)
    assert (faulty["content"].strip(), faulty["weight"]) == (MISSPELT, 0)
    assert "splitt" in findings["content"]
    assert "hunter2" not in (tmp_path / "runs.jsonl").read_text(encoding="utf-8")
    assert "WORKFLOW LOGIC" not in request["content"]
    assert "WORKFLOW LOGIC" in exported(tmp_path / "full.jsonl", "--full")[0][0]["content"]


def test_a_replanned_run_teaches_the_plan_that_worked_and_the_revision(tmp_path):
    with ModelStandIn([FAILING, MENDED]) as model:
        configure(models={"planner": model.settings})
        paws("run", "--prompt", "Split a-b")
    (request, plan), (revise, revised) = exported(tmp_path / "runs.jsonl")
    assert plan["content"].strip() == revised["content"].strip() == MENDED
    assert FAILING in revise["content"] and FAILING not in request["content"]
    assert "count of parts" in revise["content"].partition('name="failure"')[2]


def test_runs_without_a_request_give_nothing_and_overwrite_nothing(tmp_path):
    configure()
    (tmp_path / "plan.aol").write_text("PROVIDER\nUSER INPUTS\nWORKFLOW LOGIC\nFINISH", encoding="utf-8")
    paws("run", tmp_path / "plan.aol")
    (tmp_path / "runs.jsonl").write_text("earlier", encoding="utf-8")
    with pytest.raises(UsageError, match="No succeeded run"):
        paws("dataset", "export", tmp_path / "runs.jsonl")
    assert (tmp_path / "runs.jsonl").read_text(encoding="utf-8") == "earlier"


def test_synthesis_uses_the_configured_tools(tmp_path):
    configure()
    paws("dataset", "synthesize", tmp_path, "--count", 4, "--held-out", 0, "--invented", 0)
    lines = (tmp_path / "train.jsonl").read_text(encoding="utf-8").splitlines()
    assert ["USE data." in line for line in lines] == [True] * 4
