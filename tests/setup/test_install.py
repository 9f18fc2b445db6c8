import json
import os
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters
from typer.testing import CliRunner

from paws.config.configuration import load_config
from paws.config.home import Home
from paws.config.json_source import read_source
from paws.fronts.cli.main import app
from paws.service.install.hosts import HOST_NAMES, find_host
from paws.service.install.json_edit import with_value
from paws_schemas.errors import PawsError

OTHER = {"command": "uvx", "args": ["mcp-server-git"]}
PLAIN = json.dumps({"theme": "é", "mcpServers": {"git": OTHER}}, indent=2, ensure_ascii=False)


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    for name in ("APPDATA", "LOCALAPPDATA", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "CLAUDE_CONFIG_DIR"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


def install(*arguments):
    result = CliRunner().invoke(app, ["install", *arguments], catch_exceptions=False)
    assert result.exit_code == 0
    return result.output


def settings_of(host, content):
    file = find_host(host).file
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return file


def servers_in(file, section="mcpServers"):
    return read_source(file.read_bytes()).value[section]


async def tools_of(entry):
    started = StdioServerParameters(command=entry["command"], args=entry["args"], env=entry.get("env"), cwd=os.sep)
    async with Client(started) as client:
        return [tool.name for tool in (await client.list_tools()).tools]


@pytest.mark.parametrize(
    ("host", "platform", "expected"),
    [
        ("claude-desktop", "darwin", "Library/Application Support/Claude/claude_desktop_config.json"),
        ("claude-desktop", "win32", "AppData/Roaming/Claude/claude_desktop_config.json"),
        ("claude-desktop", "linux", ".config/Claude/claude_desktop_config.json"),
        ("claude-code", "win32", ".claude.json"),
        ("cursor", "darwin", ".cursor/mcp.json"),
        ("vscode", "darwin", "Library/Application Support/Code/User/mcp.json"),
        ("vscode", "win32", "AppData/Roaming/Code/User/mcp.json"),
        ("vscode", "linux", ".config/Code/User/mcp.json"),
    ],
)
def test_each_host_has_its_file_on_each_platform(user, host, platform, expected):
    assert find_host(host, platform).file == user / expected


def test_the_windows_package_of_claude_desktop_has_its_own_folder(user):
    folder = user / "AppData/Local/Packages/Claude_abc/LocalCache/Roaming/Claude"
    folder.mkdir(parents=True)
    assert find_host("claude-desktop", "win32").file.parent == folder


@pytest.mark.parametrize("host", HOST_NAMES)
def test_a_first_install_writes_the_hosts_shape(host):
    install(host)
    written = json.loads(find_host(host).file.read_text(encoding="utf-8"))
    entry = written["servers" if host == "vscode" else "mcpServers"]["paws"]
    assert Path(entry["command"]).is_absolute()
    assert entry.get("type") == (None if host == "claude-desktop" else "stdio")
    assert entry["env"] == {"PAWS_HOME": str(Home.locate().root)}


async def test_the_entry_starts_paws():
    install("cursor")
    assert "run_workflow" in await tools_of(servers_in(find_host("cursor").file)["paws"])


@pytest.mark.skipif(sys.platform == "win32", reason="the example is written for a bin folder")
async def test_the_example_starts_paws_once_its_path_is_filled_in():
    text = (Path(__file__).parents[2] / "claude_desktop_config.example.json").read_text(encoding="utf-8")
    entry = json.loads(text.replace("/ABSOLUTE/PATH/TO/.venv", sys.prefix))["mcpServers"]["paws"]
    assert "run_workflow" in await tools_of(entry)


@pytest.mark.parametrize(
    "content",
    [PLAIN.encode(), PLAIN.encode("utf-8-sig"), PLAIN.encode("utf-16"), PLAIN.replace("\n", "\r\n").encode()],
    ids=["plain", "bom", "utf-16", "crlf"],
)
def test_other_settings_and_a_backup_are_kept_and_repeating_changes_nothing(content):
    file = settings_of("claude-desktop", content)
    install("claude-desktop")
    after = file.read_bytes()
    written = json.loads(after.decode("utf-8"))
    assert (written["theme"], written["mcpServers"]["git"], len(written["mcpServers"])) == ("é", OTHER, 2)
    assert after.count(b"\r\n") in (0, after.count(b"\n"))
    assert "already" in install("claude-desktop")
    assert file.read_bytes() == after
    assert [each.read_bytes() for each in file.parent.iterdir() if each != file] == [content]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "// nothing yet",
        '{"servers": null} // "servers": {}',
        '{\n\t// "servers": {"paws": 1},\n\t"servers": {\n\t\t"a": {"url": "https://a.test//b"} // last }\n\t}\n}',
        '/* { */ {"inputs": [{"servers": {}}], "servers": {"a": {"args": [1, 2,],}, /* x */},}',
    ],
)
def test_comments_stay_where_they_are(text):
    file = settings_of("vscode", text)
    before = read_source(text.encode()).value
    assert "Warning" not in install("vscode")
    after = read_source(file.read_bytes()).value
    assert after["servers"].pop("paws")["args"][-1] == "serve"
    assert after == {**before, "servers": before.get("servers") or {}}
    characters = iter(file.read_text(encoding="utf-8"))
    assert all(each in characters for each in "".join(text.replace("null", "").split()))


def test_a_host_that_cannot_read_comments_is_warned_of_them():
    settings_of("claude-desktop", "{} // mine")
    assert "reads only plain JSON" in install("claude-desktop")


@pytest.mark.parametrize("content", [b'{"mcpServers": {', b"[]", b'{"mcpServers": ["a"]}', b"\xff\x00\xfe"])
def test_a_broken_file_is_left_as_it_is(content):
    file = settings_of("cursor", content)
    with pytest.raises(PawsError, match="Nothing was changed"):
        install("cursor", "--import-servers")
    assert (file.read_bytes(), list(file.parent.iterdir())) == (content, [file])


def test_installing_again_keeps_the_users_keys_and_every_backup(user, monkeypatch):
    file = settings_of("cursor", json.dumps({"mcpServers": {"paws": {"command": "old", "env": {"KEY": "k"}}}}))
    install("cursor")
    monkeypatch.setenv("PAWS_HOME", "~/elsewhere")
    install("cursor")
    assert servers_in(file)["paws"]["env"] == {"KEY": "k", "PAWS_HOME": str((user / "elsewhere").resolve())}
    assert len(list(file.parent.iterdir())) == 3


@pytest.mark.skipif(sys.platform == "win32", reason="makes a link")
def test_a_linked_private_file_stays_linked_and_private(user):
    real = user / "dotfiles.json"
    real.write_text(PLAIN, encoding="utf-8")
    real.chmod(0o600)
    (user / ".claude.json").symlink_to(real)
    install("claude-code")
    assert "paws" in servers_in(real)
    assert {each.stat().st_mode & 0o777 for each in (real, user / ".claude.json.before-paws")} == {0o600}


def test_servers_are_imported_but_never_paws_itself(user):
    servers = {
        "git": OTHER,
        "mine": {"command": "theirs"},
        "files": {"command": "npx", "args": ["${userHome}"], "envFile": ".env"},
        "My Tracker": {"type": "http", "url": "https://t.test", "headers": {"Authorization": "${input:api-key}"}},
        "local": {"command": "${workspaceFolder}/run"},
        "odd": {"command": "a", "args": "secret-words"},
        "empty": None,
        "workflows": {"command": "C:\\tools\\paws.exe", "args": ["serve"]},
        "module": {"command": "python", "args": ["-m", "paws", "serve"]},
    }
    settings_of("vscode", json.dumps({"servers": servers}))
    home = Home.locate()
    home.config.write_text('{"mcpServers": {"mine": {"command": "ours"}}} // keep me', encoding="utf-8")
    said = install("vscode", "--import-servers")
    config, warnings = load_config(home)
    assert (list(config.mcp_servers), warnings) == (["mine", "git", "files_2", "My_Tracker"], [])
    assert config.mcp_servers["mine"].command == "ours"
    assert config.mcp_servers["files_2"].args == [str(user)]
    assert config.mcp_servers["My_Tracker"].headers == {"Authorization": "${API_KEY}"}
    for words in ("paws secret set API_KEY", "envFile", "Left local out", "Left odd out: `args`", "Left empty out"):
        assert words in said
    assert "secret-words" not in said
    before = home.config.read_bytes()
    install("vscode", "--import-servers")
    assert home.config.read_bytes() == before and b"// keep me" in before


def test_an_unknown_host_gets_the_nearest_name():
    with pytest.raises(PawsError, match="Did you mean `cursor`"):
        install("cursr")


KEYS = st.sampled_from(["a", "b", "//", '"}'])
VALUES = st.recursive(
    st.none() | st.floats(allow_nan=False, allow_infinity=False) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, database=None)
@given(st.dictionaries(KEYS, VALUES), st.sampled_from([None, 1, "\t"]))
def test_setting_one_value_changes_no_other(record, indent):
    section = record["a"] if isinstance(record.get("a"), dict) else {}
    edited = with_value(json.dumps(record, indent=indent, ensure_ascii=False), ("a", "b"), [1])
    assert json.loads(edited) == {**record, "a": {**section, "b": [1]}}
