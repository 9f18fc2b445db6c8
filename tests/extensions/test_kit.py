import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import anyio
import pytest
from mcp import Client, StdioServerParameters

from paws_common.places import Places, replacing
from paws_extensions.kit.serving import READ_ONLY, Extension, ServiceError, count_tokens, idempotency_key, places
from paws_schemas.calls import NEEDS_USER_META, PERMANENT_META, RETRY_AFTER_META, TOKENS_META
from paws_schemas.errors import PawsError
from tests.support.extension_calls import Caller

needs_links = pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege on Windows")
server = Extension("sample", "For tests.")


@server.tool(annotations=READ_ONLY)
def kind_of(value: Any = None, items: list[int] | None = None) -> str:
    return f"{type(value).__name__} {items}"


@server.tool(annotations=READ_ONLY)
async def whose() -> str:
    await anyio.lowlevel.checkpoint()
    return f"{places().workspace.name} {idempotency_key()}"


@server.tool(annotations=READ_ONLY)
def fail(how: str) -> str:
    count_tokens(7)
    raise {
        "busy": ServiceError("busy", "Too fast.", "Slow down.", retry_after=3),
        "spent": ExceptionGroup("tasks", [ServiceError("spent", "No quota.", needs_user=True)]),
        "disk": OSError(28, "No space left on device", "film.mp4"),
        "extra": ModuleNotFoundError(name="av"),
        "bug": KeyError("colour"),
    }[how]


@pytest.fixture
def rule(tmp_path):
    """Everything is granted for reading, the home of PAWS included, and `out` for writing."""
    (tmp_path / "user/paws/workspace/run1").mkdir(parents=True)
    user = tmp_path / "user"
    return Places(user / "paws/workspace/run1", [user], [user / "out"], user / "paws")


def refused(check, path):
    with pytest.raises(PawsError) as caught:
        check(path)
    return caught.value


def test_relative_paths_start_at_the_workspace(rule):
    assert rule.writable("a/../b.txt") == rule.readable("b.txt") == rule.workspace / "b.txt"


def test_a_refusal_names_the_setting_that_would_allow_it(rule, tmp_path):
    assert rule.readable(tmp_path / "user/notes.txt").name == "notes.txt"
    assert "folders.write" in refused(rule.writable, tmp_path / "user/notes.txt").hint
    assert "folders.write" in refused(rule.writable, tmp_path / "user/outer/a.txt").hint
    assert "folders.read" in refused(rule.readable, tmp_path / "elsewhere.txt").hint


def test_a_folder_granted_for_writing_can_be_read_and_may_start_with_a_tilde(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    rule = Places(tmp_path / "run", write=["~/Books"])
    assert rule.readable("~/Books/a.txt") == tmp_path / "Books/a.txt"
    assert refused(rule.readable, "~/a.txt").code == "path_not_granted"


@pytest.mark.parametrize("path", ["../../config.json", "../run2/a.txt", "../run10", "../../../PAWS/config.json"])
def test_the_home_stays_closed_inside_a_granted_folder(rule, path):
    assert refused(rule.readable, path).code == "path_closed"


@pytest.mark.parametrize("path", [".paws", ".paws/value.json", ".PAWS/value.json", "a/../.paws/b"])
def test_the_engines_folder_cannot_be_written(rule, path):
    assert refused(rule.writable, path).code == "path_reserved"


@pytest.mark.parametrize("path", ["", "a\0b", "https://example.com/a.png"])
def test_what_is_no_path_is_refused(rule, path):
    assert refused(rule.readable, path).code == "path_invalid"


@needs_links
def test_a_link_is_judged_by_where_it_leads(rule, tmp_path):
    (rule.workspace / "door").symlink_to(tmp_path)
    (rule.workspace / "dangling").symlink_to(tmp_path / "new.txt")
    assert refused(rule.readable, "door/a.txt").code == "path_not_granted"
    assert refused(rule.writable, "dangling").code == "path_not_granted"


def test_parallel_calls_never_share_a_new_name(rule):
    with ThreadPoolExecutor(8) as pool:
        paths = list(pool.map(lambda number: rule.write_new("clip.mp4", bytes([number])), range(24)))
    assert [path.read_bytes() for path in paths] == [bytes([number]) for number in range(24)]
    assert sorted(rule.workspace.iterdir()) == sorted(paths)


def test_a_write_that_fails_leaves_what_was_there_and_nothing_else(rule):
    old = rule.write_new("a.txt", b"old")
    with pytest.raises(ZeroDivisionError), replacing(old) as scratch:
        scratch.write_bytes(b"ha") / 0
    with pytest.raises(ZeroDivisionError), rule.new_file("b.txt") as draft:
        draft.path.write_bytes(b"ha") / 0
    assert [(path.name, path.read_bytes()) for path in rule.workspace.iterdir()] == [("a.txt", b"old")]


def test_the_root_of_the_disk_is_not_taken_as_a_workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path.anchor)
    assert "PAWS_WORKSPACE" in refused(Places.from_environment, None).hint
    monkeypatch.chdir(tmp_path)
    assert Places.from_environment().workspace == tmp_path
    monkeypatch.setenv("PAWS_READ_FOLDERS", "~/Books")
    assert "JSON list" in refused(Places.from_environment, None).message


@pytest.mark.parametrize(
    ("how", "words", "meta"),
    [
        ("busy", "Too fast. Slow down.", {RETRY_AFTER_META: 3}),
        ("spent", "No quota.", {NEEDS_USER_META: True}),
        ("disk", "No space left on device: film.mp4.", {}),
        ("extra", "paws-mcp[media]", {PERMANENT_META: True}),
        ("bug", "KeyError: 'colour'", {}),
    ],
)
async def test_a_failure_reaches_the_caller_with_its_words_and_tokens(tmp_path, how, words, meta):
    result = await Caller(server, tmp_path).result("fail", how=how)
    assert result.is_error and words in result.content[0].text
    assert {key: value for key, value in result.meta.items() if key.startswith("paws/")} == {TOKENS_META: 7, **meta}


async def test_unknown_and_faulty_arguments_are_named(tmp_path):
    call = Caller(server, tmp_path)
    assert await call.refusal("kind_of", itms=[1]) == "kind_of has no argument itms. It takes: value, items."
    assert "items.0" in await call.refusal("kind_of", items=["one"])


async def test_json_text_is_decoded_only_where_text_is_not_taken(tmp_path):
    assert await Caller(server, tmp_path)("kind_of", value="[1]", items="[1]") == "str [1]"


async def test_calls_in_flight_together_each_see_their_own_run(tmp_path):
    seen = {}

    async def ask(run):
        seen[run] = await Caller(server, tmp_path / run)("whose", key=f"key-{run}")

    async with anyio.create_task_group() as group:
        for run in "abc":
            group.start_soon(ask, run)
    assert seen == {run: f"{run} key-{run}" for run in "abc"}


async def test_another_host_can_start_an_extension_and_grant_it_folders(tmp_path):
    (tmp_path / "shelf").mkdir()
    (tmp_path / "shelf/a.txt").write_text("Zoë", encoding="utf-8")
    env = {"PAWS_WORKSPACE": str(tmp_path / "desk"), "PAWS_READ_FOLDERS": json.dumps([str(tmp_path / "shelf")])}
    start = StdioServerParameters(command=sys.executable, args=["-m", "paws_extensions.files"], env=env)
    async with Client(start) as client:
        copied = await client.call_tool("copy", {"source": "../shelf/a.txt", "destination": "."})
    assert copied.structured_content == {"path": os.fspath(tmp_path / "desk/a.txt"), "name": "a.txt", "size": 4}
