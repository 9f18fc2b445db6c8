import json
import sys
from pathlib import Path

from paws.client import bundled
from paws.client.launching import Launcher


def environment(own, name):
    return Launcher(name, own.client.servers[name], own.config, own.home, own.provider).launch(None).env


async def test_an_entry_adjusts_a_bundled_extension_or_replaces_it(bench):
    own = bench({"files": {"access": "read-only"}, "data": {"command": "other"}, "speech": {"network": False}})
    servers = own.client.servers
    assert (servers["files"].command, servers["files"].access) == (sys.executable, "read-only")
    assert (servers["data"].command, servers["data"].args) == ("other", [])
    assert {name for name, entry in servers.items() if entry.network} == {"data", "http", "llm", "comfyui", "gemini"}
    found = (await own.client.discover_tools([])).extensions
    assert {name for name, spec in found.items() if spec.bundled} == set(bundled.BUNDLED) - {"data"}


async def test_what_is_missing_is_named_with_its_remedy(bench, monkeypatch):
    monkeypatch.setattr(bundled, "_installed", lambda module: module != "typst")
    own = bench({})
    found = (await own.client.discover_tools(["book", "gemini"])).extensions
    assert "paws-mcp[media]" in found["book"].remedy
    assert (found["llm"].problem, found["llm"].answered_by_caller) == (None, True)
    assert found["gemini"].missing_credentials == ["GEMINI_API_KEY"]
    assert "paws secret set GEMINI_API_KEY" in found["gemini"].remedy
    assert own.spawned == []


async def test_each_gets_its_own_settings_and_no_others(bench, monkeypatch, tmp_path):
    for name, value in {"COMFYUI_URL": "http://127.0.0.1:1", "GEMINI_IMAGE_MODEL": "m", "HF_HOME": tmp_path}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.delenv("HF_HUB_CACHE", raising=False)
    a, b = str(tmp_path / "a"), str(tmp_path / "b")
    keys = {"GEMINI_API_KEY": "gemini-key", "WRITER_KEY": 'writer"key'}
    writer = {"writer": {"model": "openai:m", "apiKey": "${WRITER_KEY}"}}
    own = bench({"files": {"folders": {"read": [b]}}}, keys, folders={"read": [a]}, models=writer)
    given = {name: environment(own, name) for name in bundled.BUNDLED}

    def holders(variable):
        return [name for name, env in given.items() if variable in env]

    assert json.loads(given["files"]["PAWS_READ_FOLDERS"]) == [a, b]
    assert json.loads(given["data"]["PAWS_READ_FOLDERS"]) == [a]
    assert given["data"]["PAWS_CLOSED_FOLDER"] == str(own.home.root)
    assert json.loads(given["llm"]["PAWS_WRITER"])["apiKey"] == 'writer"key'
    assert Path(given["speech"]["HF_HUB_CACHE"]) == tmp_path / "hub"
    assert holders("GEMINI_API_KEY") == holders("GEMINI_IMAGE_MODEL") == ["gemini"]
    assert [holders(name) for name in ("PAWS_WRITER", "COMFYUI_URL", "HF_HOME")] == [["llm"], ["comfyui"], ["speech"]]


async def test_a_module_in_the_working_folder_is_not_loaded(bench):
    own = bench({"files": {"shared": False}})
    for module in ("json", "paws_extensions"):
        (own.workspace() / f"{module}.py").write_text("raise SystemExit('shadowed')", encoding="utf-8")
    assert "shadowed" in str(await own.value("files.read", {"path": "json.py"}))
