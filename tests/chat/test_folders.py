"""Files get in and out with one yes."""

import ast
import json
import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from paws.config.configuration import load_config
from paws.fronts.cli.main import app
from paws.security.grants import results_folder
from paws.service import Home
from paws_schemas.errors import UsageError
from tests.support.engine import plan
from tests.support.host import write_config


def writing(*paths, inputs="", first=""):
    steps = [
        f'Step {n}: Write\nUSE files.write\nWITH path: {path}\nWITH content: "x"' for n, path in enumerate(paths, 2)
    ]
    return plan("\n".join([first, *steps]), "files: execute", inputs)


def folders(status):
    (question,) = status["questions"]
    assert (question["kind"], question["human_only"]) == ("approval", True)
    return [(each["path"], each["access"]) for each in question["details"]["folders"]]


def paws(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False).output


async def test_one_question_covers_resources_and_destinations_for_this_run_only(chat, user):
    for name in ("In/a.txt", "Other/b.txt"):
        (user / name).parent.mkdir()
        (user / name).write_text("x", encoding="utf-8")
    aol = writing('"~/Out/a.txt"', '"{to}/{notes[1].name}"', inputs='resource notes: required\nto: "~/More"')
    resources = [str(user / "In/a.txt"), str(user / "Other/b.txt")]
    status = await chat.run(aol, resources=resources)
    wanted = {"In": "read", "Other": "read", "Out": "write", "More": "write"}
    assert folders(status) == [(str(user / name), access) for name, access in wanted.items()]
    assert (status["progress"]["done"], (user / "Out").exists()) == (0, False)
    refusal = await chat.call("approve", fails=True, run_id=status["run_id"], question_id="q1", decision="always")
    assert refusal["error"]["code"] == "human_only"
    assert (await chat.person_says(status))["state"] == "succeeded"
    assert (user / "Out/a.txt").exists() and (user / "More/b.txt").exists()
    assert not chat.service.home.config.exists()
    assert len(folders(await chat.run(aol, resources=resources))) == 4


async def test_a_path_that_turns_up_later_asks_once_and_always_keeps_it(chat, user):
    chat.service.home.config.write_text('{\n  // mine\n  "links": []\n}', encoding="utf-8")
    logic = """
    Step 1: Where
    ASK "Where?"
    SAVE AS folder
    Step 2: Each
    FOR EACH name IN ["a", "b", "c"], 3 AT A TIME
      Step 2.1: Write
      USE files.write
      WITH path: "{folder}/{name}.txt"
      WITH content: name
    END
    """
    for asks in (True, False):
        status = await chat.answer(await chat.run(plan(logic, "files: execute")), {"q1": str(user / "Late")})
        if asks:
            assert folders(status) == [(str(user / "Late"), "write")]
            status = await chat.person_says(status, "always")
        assert status["state"] == "succeeded"
    assert sorted(path.name for path in (user / "Late").iterdir()) == ["a.txt", "b.txt", "c.txt"]
    assert "// mine" in chat.service.home.config.read_text(encoding="utf-8")


async def test_the_whole_home_is_never_offered_for_always_and_the_home_of_paws_not_at_all(chat, user):
    status = await chat.run(writing('"~/a.txt"'))
    assert status["questions"][0]["options"] == ["approve", "reject"]
    (question,) = (await chat.run(writing(json.dumps(str(chat.service.home.config)))))["questions"]
    assert (question["kind"], question["details"]["code"]) == ("escalation", "refused")


async def test_a_dry_run_writes_nothing_outside_and_leaves_the_question_to_the_real_run(chat, user):
    dry = await chat.run(writing('"~/Out/a.txt"'), dry_run=True)
    assert (dry["state"], len(dry["effects"]), (user / "Out").exists()) == ("succeeded", 1, False)
    assert (await chat.person_says(await chat.run(from_run=dry["run_id"])))["state"] == "succeeded"


async def test_a_dry_run_that_must_ask_asks_for_the_real_run_too(chat, user):
    (user / "a.txt").write_text("x", encoding="utf-8")
    aol = writing('"~/Out/a.txt"', inputs="resource note: required")
    dry = await chat.person_says(await chat.run(aol, resources=[str(user / "a.txt")], dry_run=True))
    assert not (user / "Out/a.txt").exists()
    assert (await chat.run(from_run=dry["run_id"]))["state"] == "succeeded"
    assert (user / "Out/a.txt").exists()


async def test_paws_grant_opens_a_folder_to_a_server_that_is_already_running(chat, user):
    assert (await chat.run(writing('"a.txt"')))["state"] == "succeeded"
    assert str(chat.service.home.config) in paws("grant", user / "Out", "--write")
    assert (await chat.run(writing('"~/Out/a.txt"')))["state"] == "succeeded"
    assert "already" in paws("grant", user / "Out")
    for folder, words in ((user / "Missing", "no folder"), (chat.service.home.logs, "home of PAWS")):
        with pytest.raises(UsageError, match=words):
            paws("grant", folder)


async def test_install_makes_and_grants_a_folder_that_the_brief_names(chat, user):
    assert f"Plans may now read and write in {user / 'PAWS'}" in paws("install", "cursor")
    assert (user / "PAWS").is_dir()
    brief = (await chat.call("plan_workflow", prompt="Write a note."))["brief"]
    assert f"results in {json.dumps(str(user / 'PAWS'))}" in brief


@pytest.mark.parametrize(("picked", "name"), [("${HOME}/Books", "Books"), ("${user_config.folder}", None), ("", None)])
def test_the_folder_picked_in_the_bundles_settings_is_granted(user, monkeypatch, picked, name):
    monkeypatch.setenv("PAWS_FOLDER", picked)
    assert results_folder(load_config(Home.locate())[0]) == (name and user / name)
    assert [path.name for path in user.iterdir()] == [name] * bool(name)


ASKS = 'Step 1: Check\nAPPROVE "Go on?"'


async def revised(chat, aol):
    status = await chat.run(plan(ASKS, ""))
    given = {"run_id": status["run_id"], "question_id": "q1", "decision": "replan", "wait_seconds": 50}
    return await chat.wait(await chat.call("approve", **given, aol=aol))


async def test_a_revision_that_adds_a_local_extension_needs_a_person_only_to_leave_the_workspace(chat, user):
    (user / "Out").mkdir()
    write_config(chat.service.home.root, folders={"write": [str(user / "Out")]})
    status = await revised(chat, writing('"a.txt"', first=ASKS))
    assert (await chat.answer(status, {"q2": "approve"}))["state"] == "succeeded"
    status = await revised(chat, writing('"~/Out/a.txt"', first=ASKS))
    assert "A revision added `files`" in status["questions"][0]["message"]
    status = await chat.answer(await chat.person_says(status), {"q3": "approve"})
    assert (status["state"], (user / "Out/a.txt").exists()) == ("succeeded", True)


@pytest.mark.parametrize("extension", ["http", "store"])
async def test_a_revision_that_adds_a_way_out_of_the_workspace_still_needs_a_person(chat, extension):
    (question,) = (await revised(chat, plan(ASKS, f"{extension}: execute")))["questions"]
    assert question["human_only"] and extension in question["message"]


async def test_next_names_the_revisions_question_and_not_one_of_the_old_plan(chat):
    logic = 'Step 1: Each\nFOR EACH x IN [1, 2, 3], 3 AT A TIME\nStep 1.1: Check\nAPPROVE "Is {x} good?"\nEND'
    status = await chat.run(plan(logic, ""))
    given = {"run_id": status["run_id"], "question_id": "q1", "decision": "replan", "wait_seconds": 50}
    status = await chat.call("approve", **given, aol=plan(logic, "http: execute"))
    assert (status["questions"][0]["question_id"], "question q4" in status["next"]) == ("q4", True)


def test_no_message_names_the_configuration_file_without_its_path():
    root, named = Path(__file__).parents[2], re.compile(r"\s`?config\.json")
    sources = [path for top in ("server", "common", "extensions", "aol") for path in (root / top).rglob("*.py")]
    # A model's folder has a config.json of its own.
    for path in (each for each in sources if "training" not in each.parts):
        tree = ast.parse(path.read_text(encoding="utf-8"))
        docstrings = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        texts = [node for node in ast.walk(tree) if isinstance(node, ast.Constant) and id(node) not in docstrings]
        assert [text.value for text in texts if named.search(str(text.value))] == [], path
