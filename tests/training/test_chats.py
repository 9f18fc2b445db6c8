import json

import pytest

from paws.training.chats import exchange, read_chats, write_chats
from paws_schemas.errors import UsageError

CHAT = exchange("Grüße\u2028中", "PROVIDER")
LINE = json.dumps({"messages": CHAT}, ensure_ascii=False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_chats_are_read_as_editors_save_them(tmp_path, encoding):
    (tmp_path / "a.jsonl").write_bytes(f"{LINE}\r\n\r\n{LINE}".encode(encoding))
    assert read_chats(tmp_path / "a.jsonl") == [CHAT, CHAT]


@pytest.mark.parametrize(
    "line", ["{", "[]", '{"messages": [1]}', json.dumps({"messages": CHAT[::-1]}), json.dumps({"messages": CHAT[1:]})]
)
def test_a_faulty_line_is_named(tmp_path, line):
    (tmp_path / "a.jsonl").write_text(f"{LINE}\n{line}\n", encoding="utf-8")
    with pytest.raises(UsageError, match="line 2"):
        read_chats(tmp_path / "a.jsonl")


def test_a_failed_write_keeps_the_earlier_file(tmp_path):
    def chats():
        yield CHAT
        raise OSError(28, "No space left on device")

    write_chats(tmp_path / "a.jsonl", [CHAT, CHAT])
    with pytest.raises(UsageError, match="No space"):
        write_chats(tmp_path / "a.jsonl", chats())
    assert read_chats(tmp_path / "a.jsonl") == [CHAT, CHAT]
    assert [path.name for path in tmp_path.iterdir()] == ["a.jsonl"]
