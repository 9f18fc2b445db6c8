import pytest

from paws.client.failures import Unreadable
from paws.client.large_values import LargeValues
from paws_schemas.calls import RESULT_FILE_META, ToolCall


async def test_a_text_too_large_for_a_reply_goes_there_and_back_and_leaves_no_file(bench):
    own, text = bench({}), 'Zoë said "hush-hush".\n' * 1_600_000
    await own.value("files.write", {"path": "a.txt", "content": text})
    own.provider.masker.add("KEY", "hush-hush")
    assert await own.value("files.read", {"path": "a.txt"}) == text.replace("hush-hush", "[paws-secret:KEY]")
    assert not list((own.workspace() / ".paws").iterdir())


async def test_a_result_file_that_is_a_link_is_not_followed(tmp_path):
    (tmp_path / "work" / ".paws").mkdir(parents=True)
    (tmp_path / "private.json").write_text("1", encoding="utf-8")
    (tmp_path / "work" / ".paws" / "key.result").symlink_to(tmp_path / "private.json")
    with pytest.raises(Unreadable, match="not an ordinary file"):
        await LargeValues(ToolCall("data", "x", {}, tmp_path / "work", "key")).result({"_meta": {RESULT_FILE_META: ""}})
