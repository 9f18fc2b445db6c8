import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paws.config.configuration import load_config
from paws.config.home import Home
from paws_schemas import config as schema
from paws_schemas.errors import ConfigError

MANUAL = Path(__file__).parents[2] / "docs" / "configuration.md"
SECRET = "hush-hush-key"
PLAIN = '{\n"mcpServers": {\n"a": {"command": "zoë",\n"args": ["//x", "a,]"]}}}'


def load(content):
    home = Home.locate()
    home.config.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_config(home)


def server(body):
    return f'{{\n"mcpServers": {{"a": {{"env": {{"KEY": "{SECRET}"}},\n{body}\n}}}}}}'


def test_no_file_and_an_empty_file_give_the_defaults():
    assert load_config(Home.locate()) == load("\n") == (schema.Config(), [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\r\n", "\r", " // note\n", "\n\u00a0/* note */"])
def test_it_reads_the_same_however_it_was_saved(encoding, newline):
    entry = load(PLAIN.replace("\n", newline).replace("}}}", "},},}").encode(encoding))[0].mcp_servers["a"]
    assert (entry.command, entry.args) == ("zoë", ["//x", "a,]"])


def test_a_markdown_fence_around_it_is_ignored():
    assert load(f"```json\n{PLAIN}\n```\n") == load(PLAIN)


def test_blocks_from_other_hosts_are_understood():
    config, warnings = load("""{"servers": {
        "a": {"type": "streamable-http", "serverUrl": "https://a.example", "headers": {"Key": "${env:KEY}"}},
        "b": {"command": "uvx", "args": ["--python", 3.10], "env": {"PORT": 80, "DEBUG": true}, "cwd": null}},
        "folders": {"read": ["~/Books"]}}""")
    a, b = config.mcp_servers.values()
    assert (a.type, a.url, a.headers) == ("http", "https://a.example", {"Key": "${KEY}"})
    assert (b.args, b.env) == (["--python", "3.10"], {"PORT": "80", "DEBUG": "true"})
    assert (config.folders.read, warnings) == ([str(Path.home() / "Books")], [])


def test_a_model_set_to_null_is_told_apart_from_no_word():
    assert load('{"models": {"planner": null}}')[0].models.model_fields_set == {"planner"}


def test_an_unknown_key_is_a_warning_with_its_line_and_the_nearest_key():
    [warning] = load(server(f'"command": "x", "aprove": ["{SECRET}"]'))[1]
    assert re.search(r"config.json, line 3: `mcpServers.a.aprove` .* `approve`", warning)
    assert SECRET not in warning
    assert "inside `mcpServers`" in load('{"git": {"command": "x"}}')[1][0]


@pytest.mark.parametrize(
    ("body", "told"),
    [
        ('"command": "x" "args": []', "comma"),
        ('"command": “x”', "straight double quotes"),
        (f'"command": "{SECRET}', "not closed"),
        (r'"command": "C:\Users\x.exe"', "Double each backslash"),
        (r'"command": "C:\bin\node.exe"', "Double each backslash"),
        (r'"command": "C:\\bin\node.exe"', "Double each backslash"),
        (r'"command": "a\u0000"', "NUL"),
        ('"env": {}', "already given on line 2"),
        (f'"args": "{SECRET}"', r"`mcpServers.a.args` .* a list"),
        (f'"args": ["a", {{"b": "{SECRET}"}}]', r"args\[1\]"),
        (f'"access": "{SECRET}"', '"read-only" or "execute"'),
        ('"timeoutSeconds": 0', "above 0"),
        ('"timeoutSeconds": Infinity', "a number"),
        ('"maxConcurrent": true', "a whole number"),
        ('"folders": {"write": ["out"]}', "not a full path"),
        ('"cwd": "."', "not a full path"),
        (f'"url": "host/{SECRET}"', "https://"),
        ('"type": "sse", "command": "x"', "needs a `url`"),
        ('"sandbox": "container"', "`image`"),
    ],
)
def test_a_fault_has_its_line_and_a_way_out_and_quotes_no_value(body, told):
    with pytest.raises(ConfigError, match=rf"config.json, line 3: .*{told}") as caught:
        load(server(body))
    assert caught.value.hint
    assert SECRET not in str(caught.value)


def test_a_correct_windows_path_is_left_alone():
    assert load(server(r'"command": "C:\\bin\\node.exe"'))[0].mcp_servers["a"].command == r"C:\bin\node.exe"


def test_several_faults_are_reported_together_in_order():
    with pytest.raises(ConfigError, match=r"line 1: `links` .*\n.*line 2: `models.judge.model` is missing"):
        load('{"links": 1,\n"models": {"judge": {}}}')


@pytest.mark.parametrize("content", [b"[]", b'{"a": "\xe9"}', b"[" * 100_000, b"{", b"{}{}"], ids=range(5))
def test_a_file_that_is_no_configuration_is_refused(content):
    with pytest.raises(ConfigError, match="line 1"):
        load(content)


def test_a_folder_in_place_of_the_file_is_refused():
    Home.locate().config.mkdir()
    with pytest.raises(ConfigError, match="cannot be read"):
        load_config(Home.locate())


KEYS = sorted({field.alias for section in schema.Section.__subclasses__() for field in section.model_fields.values()})
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(VALUES, st.booleans())
def test_any_json_gives_a_configuration_or_a_line(value, as_server):
    try:
        assert isinstance(load(json.dumps({"mcpServers": {"a": value}} if as_server else value))[0], schema.Config)
    except ConfigError as error:
        assert "line 1" in error.message


def test_the_manual_names_every_key_and_its_examples_load():
    manual = MANUAL.read_text(encoding="utf-8")
    assert [key for key in KEYS if f"`{key}`" not in manual] == []
    examples = re.findall(r"```json\n(.*?)```", manual, re.DOTALL)
    assert [load(example)[1] for example in examples] == [[]] * len(examples) != []
