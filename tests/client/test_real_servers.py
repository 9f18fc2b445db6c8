"""The reference servers, sandboxed, with every shape of result that they give."""

import subprocess
from pathlib import Path

import pytest

from tests.support.fixture_server import png
from tests.support.real_servers import npm_server


async def test_git_and_time_are_found_with_a_bare_path(bench, tmp_path, monkeypatch):
    repository = tmp_path / "repository"
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    subprocess.run([*git, "init", "-q", repository], check=True)
    subprocess.run([*git, "-C", repository, "commit", "-q", "--allow-empty", "-m", "First light"], check=True)
    monkeypatch.setenv("PATH", "")
    own = bench(
        {
            "git": {"command": "mcp-server-git", "folders": {"read": [str(repository)]}},
            "time": {"command": "mcp-server-time"},
        }
    )
    catalog = await own.client.discover_tools(["git", "time"])
    assert catalog.tool("git", "git_log").read_only
    assert not catalog.tool("git", "git_commit").repeatable
    assert "First light" in await own.value("git.git_log", {"repo_path": str(repository)})
    assert (await own.value("time.get_current_time", {"timezone": "Asia/Tokyo"}))["datetime"].endswith("+09:00")
    assert (await own.call("time.get_current_time", {"timezone": "Nowhere"})).outcome == "failed"


async def test_filesystem_gives_text_and_a_picture(bench, tmp_path):
    folder = tmp_path / "granted"
    folder.mkdir()
    (folder / "a.png").write_bytes(png())
    own = bench({"fs": npm_server("filesystem", str(folder))})
    await own.value("fs.write_file", {"path": str(folder / "a.txt"), "content": "Zoë"})
    assert await own.value("fs.read_text_file", {"path": str(folder / "a.txt")}) == {"content": "Zoë"}
    picture = await own.value("fs.read_media_file", {"path": str(folder / "a.png")})
    assert Path(picture["path"]).read_bytes() == png()
    assert picture["content"][0]["path"] == picture["path"]


async def test_memory_gives_its_structure_rather_than_its_text(bench, tmp_path):
    folder = tmp_path / "granted"
    settings = {"env": {"MEMORY_FILE_PATH": str(folder / "memory.jsonl")}, "folders": {"write": [str(folder)]}}
    own = bench({"memory": npm_server("memory", **settings)})
    entities = [{"name": "Ada", "entityType": "cat", "observations": []}]
    assert await own.value("memory.create_entities", {"entities": entities}) == {"entities": entities}
    assert await own.value("memory.read_graph") == {"entities": entities, "relations": []}


@pytest.fixture(scope="module")
def everything(module_bench):
    return module_bench({"all": npm_server("everything")})


async def test_everything_gives_prose_structure_pictures_and_resources(everything):
    assert "5" in await everything.value("all.get-sum", {"a": 2, "b": 3})
    assert "temperature" in await everything.value("all.get-structured-content", {"location": "Chicago"})
    tiny = await everything.value("all.get-tiny-image")
    assert tiny["text"]
    assert Path(tiny["files"][0]["path"]).read_bytes().startswith(b"\x89PNG")
    links = (await everything.value("all.get-resource-links", {"count": 2}))["links"]
    assert [link["uri"].partition(":")[0] for link in links] == ["demo", "demo"]
    assert "plaintext resource" in await everything.value("all.get-resource-reference", {"resourceType": "Text"})
    blob = await everything.value("all.get-resource-reference", {"resourceType": "Blob"})
    assert b"base64 blob" in Path(blob["files"][0]["path"]).read_bytes()


async def test_everything_asks_its_question(everything):
    async def answer(message, form):
        return {"name": "Ada"}

    assert "Ada" in await everything.value("all.trigger-elicitation-request", on_elicit=answer)
    assert "trigger-elicitation-request" in (await everything.spec("all")).tools
