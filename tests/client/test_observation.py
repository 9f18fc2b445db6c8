import base64
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paws.client.failures import Unreadable
from paws.client.framing import Framer
from paws.client.mcp_client import parse_observation
from paws.security.masking import Masker
from paws_schemas.calls import ToolCall

SECRET = "hush-hush-key"


def text(words):
    return {"type": "text", "text": words}


def image(content=b"\x89PNG", **more):
    return {"type": "image", "data": base64.b64encode(content).decode(), "mimeType": "image/png", **more}


@pytest.fixture
def observe(tmp_path):
    masker = Masker()
    masker.add("KEY", SECRET)

    async def run(*blocks, **more):
        call = ToolCall("fx", "../odd.tool", {}, tmp_path, "0123456789")
        return await parse_observation({"content": list(blocks), **more}, call, masker)

    return run


@pytest.mark.parametrize(
    ("words", "value"),
    [
        ("prose", "prose"),
        ("42", "42"),
        ("[FILE] a.json", "[FILE] a.json"),
        (' {"a": [1]}', {"a": [1]}),
        ('[NaN, 1e999, "\\ud800"]', [None, None, "\ufffd"]),
        ('{"hush-hush-\\u006bey": 1}', {"[paws-secret:KEY]": 1}),
        pytest.param("[" * 5000 + "]" * 5000, "[" * 5000 + "]" * 5000, id="deep"),
    ],
)
async def test_text_is_parsed_only_if_it_is_a_json_object_or_array(observe, words, value):
    assert (await observe(text(words))).value == value


@pytest.mark.parametrize(
    ("structured", "value"),
    [({"result": None}, None), ({"result": 1, "b": 2}, {"result": 1, "b": 2}), ({}, {}), ([float("nan")], [None])],
)
async def test_structured_content_wins_and_a_lone_result_is_unwrapped(observe, structured, value):
    assert (await observe(text("ignored"), structuredContent=structured)).value == value


async def test_several_blobs_are_files_of_their_own_in_the_workspace(observe, tmp_path):
    sound = image(b"RIFF\xff", type="audio", mimeType="audio/wav")
    value = (await observe(text("Two."), image(), sound)).value
    paths = [Path(file["path"]) for file in value["files"]]
    assert value["text"] == "Two."
    assert [(path.parent, path.suffix, path.read_bytes()) for path in paths] == [
        (tmp_path, ".png", b"\x89PNG"),
        (tmp_path, ".wav", b"RIFF\xff"),
    ]


async def test_a_secret_in_an_embedded_blob_does_not_reach_the_disk(observe):
    blob = {"uri": "x:y", "blob": base64.b64encode(f"key: {SECRET}".encode()).decode()}
    value = (await observe({"type": "resource", "resource": blob})).value
    assert Path(value["path"]).read_bytes() == b"key: [paws-secret:KEY]"


async def test_a_link_to_a_local_file_is_a_file(observe, tmp_path):
    file = tmp_path / "Zoë 1.txt"
    assert (await observe({"type": "resource_link", "uri": file.as_uri(), "name": "z"})).value["path"] == str(file)


async def test_a_long_error_is_masked_before_it_is_cut(observe):
    result = await observe(text("x" * 1995 + SECRET + "y" * 9000), isError=True)
    assert "hush" not in result.error
    assert len(result.error) < 4100


async def test_broken_base64_is_unreadable(observe):
    with pytest.raises(Unreadable, match="base64"):
        await observe(image(data="not base64!"))


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.tuples(st.text("ab{\n", max_size=6), st.text(max_size=6)), max_size=5), st.integers(1, 90))
def test_messages_survive_junk_however_the_reads_fall(parts, size):
    sent = [{"jsonrpc": "2.0", "id": number, "result": {"a": words}} for number, (_, words) in enumerate(parts)]
    wire = "".join(f"{junk}{json.dumps(m, ensure_ascii=False)}\r\n" for (junk, _), m in zip(parts, sent, strict=True))
    received, data = [], wire.encode()
    framer = Framer(received.append, lambda junk: None, pytest.fail, pytest.fail)
    for start in range(0, len(data), size):
        framer.feed(data[start : start + size])
    assert received == sent


@pytest.mark.parametrize(
    ("line", "blamed"),
    [(b'{"result":{"a":"%s"},"jsonrpc":"2.0","id":7}\n' % (b"x" * 2000), 7), (b"x" * 9000, "the connection")],
    ids=["id last", "endless"],
)
def test_an_oversized_line_is_blamed_on_its_call_or_else_on_the_connection(monkeypatch, line, blamed):
    monkeypatch.setattr("paws.client.framing.REPLY_BYTES", 1000)
    monkeypatch.setattr("paws.client.framing.HOPELESS_BYTES", 8000)
    told = set()
    framer = Framer(
        pytest.fail, pytest.fail, lambda number, why: told.add(number), lambda why: told.add("the connection")
    )
    for start in range(0, len(line), 500):
        framer.feed(line[start : start + 500])
    assert told == {blamed}
