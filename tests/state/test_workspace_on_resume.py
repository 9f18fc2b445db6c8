from pathlib import Path

import pytest

from tests.support.engine import plan

PLAN = plan(
    """
    Step 1: Write
      USE t.write
      SAVE AS note
    Step 2: A large value
      USE t.large
      SAVE AS text
    Step 3: Pause
      APPROVE "Go on?"
    RESULT size: size of note, characters: count of text
    """
)


@pytest.fixture
async def paused(engine):
    def write(call):
        (call.workspace / "note.txt").write_text("first", encoding="utf-8")
        return {"path": str(call.workspace / "note.txt")}

    engine.tools.add("write", write)
    engine.tools.script("large", "x" * 70_000)
    return await engine.run(PLAN)


async def test_a_missing_file_is_asked_about_and_only_its_step_is_made_again(engine, paused):
    Path(paused.workspace, "note.txt").unlink()
    status = await engine.answer(paused)
    assert "note.txt is missing" in status.questions[0].message
    assert len(engine.tools.calls) == 2

    status = await engine.answer(status, "retry")
    while status.questions:
        status = await engine.answer(status)
    assert status.results == {"size": 5, "characters": 70_000}
    assert [call.tool for call in engine.tools.calls] == ["write", "large", "write"]


async def test_a_changed_file_is_asked_about_and_can_be_kept(engine, paused):
    Path(paused.workspace, "note.txt").write_text("edited since", encoding="utf-8")
    status = await engine.answer(paused)
    assert "note.txt has changed" in status.questions[0].message

    assert (await engine.answer(status, "approve")).results["size"] == 12
    assert len(engine.tools.calls) == 2


async def test_a_file_that_was_only_touched_is_not_asked_about(engine, paused):
    Path(paused.workspace, "note.txt").write_text("first", encoding="utf-8")
    assert (await engine.answer(paused)).state == "succeeded"


async def test_a_lost_large_value_cannot_be_kept_and_is_made_again(engine, paused):
    (file,) = Path(paused.workspace).rglob("*.json")
    file.unlink()
    status = await engine.answer(paused)
    assert status.questions[0].options == ["retry", "reject"]
    assert "the value of step 2" in status.questions[0].message

    status = await engine.answer(status, "retry")
    while status.questions:
        status = await engine.answer(status)
    assert status.results["characters"] == 70_000
    assert [call.tool for call in engine.tools.calls] == ["write", "large", "large"]
