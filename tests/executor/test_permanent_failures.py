"""A failure that cannot change is not retried, and a question counts what was sent."""

import pytest

from paws.config.home import Home
from tests.support.chat import chatting
from tests.support.engine import Fails, plan
from tests.support.host import write_config

TOO_LARGE = Fails("Its reply is too large.", "unknown", permanent=True)
NOT_TEXT = Fails("It is not a text file.", permanent=True)


def step(*clauses):
    return plan("\n".join(["Step 1: Try", "USE t.x", "WITH size: 9", *clauses]))


@pytest.mark.parametrize("failure", [TOO_LARGE, NOT_TEXT])
@pytest.mark.parametrize("remedy", ["", "IF it fails THEN retry 5 times"])
async def test_it_is_sent_once_even_after_a_restart_and_again_if_a_person_says_so(engine, tools, failure, remedy):
    tools.script("x", failure, "mended", read_only=True)
    status = await engine.run(step(remedy))
    assert status.questions[0].message.endswith(f"attempt 1: t.x failed: {failure.result.error}")
    assert len(tools.calls) == 1
    await engine.restart()
    assert ((await engine.answer(status, "retry")).state, len(tools.calls)) == ("succeeded", 2)


@pytest.mark.parametrize("failure", [TOO_LARGE, NOT_TEXT])
@pytest.mark.parametrize(("remedy", "size"), [("retry with size: 1", 1), ("retry after 30 seconds", 9)])
async def test_a_retry_that_changes_an_argument_or_names_its_pause_is_made(engine, tools, failure, remedy, size):
    tools.script("x", failure, "mended", read_only=True)
    assert (await engine.run(step(f"IF it fails THEN {remedy}"))).state == "succeeded"
    assert tools.made() == [{"size": 9}, {"size": size}]


@pytest.mark.parametrize(("own", "other", "called"), [(NOT_TEXT, Fails(), "xy"), (Fails(), NOT_TEXT, "xyx")])
async def test_a_retry_goes_by_how_the_steps_own_tool_failed(engine, tools, own, other, called):
    tools.script("x", own)
    tools.script("y", other)
    await engine.run(step("IF it fails THEN use t.y", "IF it fails THEN retry once"))
    assert "".join(call.tool for call in tools.calls) == called


async def test_a_call_with_an_effect_and_too_large_a_reply_is_still_in_doubt(engine, tools):
    tools.script("x", TOO_LARGE)
    assert (await engine.run(step("IF it fails THEN skip"))).questions[0].kind == "in_doubt"


async def test_the_question_counts_the_sendings_of_every_attempt(engine, tools):
    tools.script("x", Fails("The connection was lost.", "unknown"), read_only=True)
    status = await engine.run(step())
    assert len(tools.calls) == 9
    assert "It was sent 9 times in all." in status.questions[0].message


async def test_a_real_file_that_is_not_text_is_read_once_and_a_missing_one_is_waited_for(tmp_path):
    (picture := tmp_path / "a.bin").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    write_config(Home.locate().root, folders={"read": [str(tmp_path)]})
    async with chatting() as chat:
        for path, words, attempts in [(picture.as_posix(), "not a text file", 1), ("none.txt", "no file", 3)]:
            text = plan(f'Step 1: Read\nUSE files.read\nWITH path: "{path}"', "files: read-only")
            (question,) = (await chat.run(text))["questions"]
            assert (words in question["message"], question["details"]["attempt"]) == (True, attempts), question
