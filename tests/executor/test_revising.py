import json

import pytest

from paws.service.core import AGENT
from paws_schemas.diagnostics import PlanError
from paws_schemas.errors import UsageError
from tests.support.engine import Fails, plan

PAY = 'Step 1: Pay\n USE t.do\n WITH value: "pay", note: "{workspace}/{run_id}", at: now\n SAVE AS paid\n'
BROKEN = "Step 2: Ship\n USE t.broken\n"
MENDED = 'Step 2: Ship\n USE t.do\n WITH value: "ship"\n'


@pytest.fixture
async def stuck(engine, tools):
    tools.script("broken", Fails("No such road."))
    status = await engine.run(plan(PAY + BROKEN))
    engine.clock.ahead = 1000
    return status


async def test_a_revision_keeps_finished_work_and_both_plans(engine, tools, stuck):
    status = await engine.answer(stuck, "replan", aol=plan(PAY + MENDED))
    assert (status.state, tools.values("do")) == ("succeeded", ["pay", "ship"])
    workspace = engine.service.home.workspace(status.run_id)
    assert "t.broken" in (workspace / "plan.aol").read_text(encoding="utf-8")
    assert "t.broken" not in (workspace / "plan.2.aol").read_text(encoding="utf-8")
    assert status.progress.done == status.progress.total == 2


async def test_an_invalid_revision_is_refused_and_the_question_stays_open(engine, stuck):
    with pytest.raises(PlanError, match="nowhere"):
        await engine.tell(stuck, "replan", aol=plan(PAY + "Step 2: Ship\n USE t.nowhere"))
    assert (await engine.until(stuck.run_id)).questions == stuck.questions


async def test_a_renumbered_call_is_not_repeated_by_a_revision(engine, tools, stuck):
    moved = PAY.replace("Step 1", "Step 0").replace("at: now", f'at: "{tools.made()[0]["at"]}"')
    status = await engine.answer(stuck, "replan", aol=plan(moved + MENDED))
    assert (status.state, tools.values("do")) == ("succeeded", ["pay", "ship"])


async def test_an_unsafe_call_that_changes_a_finished_one_asks_first(engine, tools, stuck):
    status = await engine.answer(stuck, "replan", aol=plan(PAY.replace('"pay"', '"pay more"') + MENDED))
    assert "Before the plan was revised" in status.questions[0].message
    assert tools.values("do") == ["pay"]
    assert (await engine.answer(status)).state == "succeeded"


async def test_rounds_that_make_the_same_call_go_on_after_a_revision_without_asking(engine, tools):
    tools.script("x", "ok", "ok", Fails(), "ok")
    aol = plan("Step 1: All\n REPEAT 4 TIMES\n Step 1.1: One\n USE t.x\n END")
    assert (await engine.answer(await engine.run(aol), "replan", aol=aol)).state == "succeeded"
    assert len(tools.calls) == 5


async def test_changed_checks_run_again_on_the_finished_output_once_a_person_consents(engine, tools):
    aol = plan("Step 1: Make\n USE t.do\n WITH value: 5\n SAVE AS v\n CHECK v is 6\nRESULT v: v")
    status = await engine.answer(await engine.run(aol), "replan", aol=aol.replace("is 6", "is 5"), channel=AGENT)
    assert status.questions[0].human_only
    assert (await engine.answer(status)).results == {"v": 5}
    assert len(tools.calls) == 1


async def test_an_added_check_is_applied_to_a_finished_step(engine, stuck):
    status = await engine.answer(stuck, "replan", aol=plan(f'{PAY} CHECK paid is "free"\n{MENDED}'))
    assert (status.questions[0].step, status.questions[0].details["code"]) == ("1", "validation_failed")


async def test_an_answer_to_a_question_from_before_a_revision_is_refused(engine):
    aol = plan('Step 1: Both\n IN PARALLEL\n Step 1.1: A\n APPROVE "A?"\n Step 1.2: B\n APPROVE "B?"\n END')
    before = await engine.run(aol)
    after = await engine.answer(before, "replan", aol=aol)
    with pytest.raises(UsageError, match="no longer open"):
        await engine.tell(before, question=1)
    assert [question.question_id for question in after.questions] == ["q3", "q4"]


async def test_a_call_in_doubt_is_still_in_doubt_after_a_revision(engine, tools):
    tools.script("x", Fails("Lost.", "unknown"), "ok")
    aol = plan('Step 1: Both\n IN PARALLEL\n Step 1.1: A\n APPROVE "A?"\n Step 1.2: B\n USE t.x\n END')
    status = await engine.answer(await engine.run(aol), "replan", aol=aol)
    assert sorted(question.kind for question in status.questions) == ["approval", "in_doubt"]
    assert len(tools.calls) == 1


@pytest.mark.parametrize("kept", ["", PAY])
async def test_a_step_is_still_undone_when_a_revision_drops_it_or_its_undo(engine, tools, kept):
    tools.script("broken", Fails())
    status = await engine.run(plan(f"{PAY} UNDO USING t.put WITH value: paid\n{BROKEN}"))
    assert (await engine.answer(status, "replan", aol=plan(f'{kept}STOP "no"'))).state == "failed"
    assert tools.values("put") == ["pay"]


async def test_with_no_model_many_failing_rounds_ask_the_caller_for_one_plan(engine, tools):
    tools.script("broken", Fails("No such road."))
    aol = plan(
        "Step 1: All\n REPEAT 3 TIMES, 3 AT A TIME\n Step 1.1: One\n USE t.broken\n IF it fails THEN replan\n END"
    )
    status = await engine.run(aol)
    (question,) = status.questions
    assert question.kind == "plan"
    assert "No such road." in question.details["brief"]
    assert (await engine.answer(status, "replan", aol=aol.replace("t.broken", "t.put"))).state == "succeeded"


async def test_an_open_step_asks_for_a_plan_when_it_is_reached(engine, tools):
    status = await engine.run(plan(PAY + "Step 2: Ship it somehow"))
    assert (status.questions[0].kind, len(tools.calls)) == ("plan", 1)
    assert (await engine.answer(status, "replan", aol=plan(PAY + MENDED))).state == "succeeded"


async def test_a_prompt_with_no_model_waits_for_the_callers_plan(engine):
    status = await engine.run(prompt="Say hello")
    assert (status.state, status.questions[0].kind) == ("waiting", "plan")
    status = await engine.answer(status, "replan", aol=plan("RESULT said: prompt", inputs="prompt: required"))
    assert status.results == {"said": "Say hello"}


FILM = """
    Step 1: Scenes
      FOR EACH scene IN scenes
        Step 1.1: Draw
          USE t.draw
          WITH text: scene
          SAVE AS picture
        Step 1.2: Film
          USE t.join
          WITH parts: [picture]
          SAVE AS clip
        COLLECT clip AS clips
      END
    Step 2: Join
      USE t.join
      WITH parts: clips
      SAVE AS film
    RESULT film: film
"""


@pytest.fixture
def studio(tools):
    """Gives the brush, so that a test can make a second drawing differ from the first."""
    brush = {"stroke": ""}

    def write(call, text):
        path = call.workspace / f"{len(tools.calls)}.txt"
        path.write_text(text, encoding="utf-8")
        return {"path": str(path), "name": path.name}

    def read(part):
        with open(part["path"], encoding="utf-8") as file:
            return file.read()

    tools.add("draw", lambda call, text: write(call, text + brush["stroke"]))
    tools.add("join", lambda call, parts: write(call, "".join(map(read, parts))))
    return brush


async def film(engine, **request):
    """The status, the film's content, and the addresses that were called."""
    status = await engine.run(**(request or {"aol": plan(FILM, inputs='scenes: ["a", "b", "c"]')}))
    assert status.results["film"]["path"].startswith(status.workspace)
    with open(status.results["film"]["path"], encoding="utf-8") as file:
        return status, file.read(), [event.step for event in await engine.events(status.run_id, "ACTION_START")]


@pytest.mark.parametrize(
    ("stroke", "redo", "content", "called"),
    [
        ("!", ["1.1[2]"], "ab!c", ["1.1[2]", "1.2[2]", "2"]),
        ("", ["1.1[2]"], "abc", ["1.1[2]"]),
        ("", ["1[3]"], "abc", ["1.1[3]", "1.2[3]"]),
        ("", ["1.2"], "abc", ["1.2[1]", "1.2[2]", "1.2[3]"]),
        ("!", [], "abc", []),
    ],
)
async def test_redo_calls_the_named_steps_and_those_whose_files_then_differ(
    engine, studio, stroke, redo, content, called
):
    first, _, _ = await film(engine)
    studio["stroke"] = stroke
    assert (await film(engine, from_run=first.run_id, redo=redo))[1:] == (content, called)


async def test_new_inputs_remake_only_what_they_change_also_a_second_time(engine, studio):
    first, _, _ = await film(engine)
    second, content, called = await film(engine, from_run=first.run_id, inputs={"scenes": ["a", "b", "z"]})
    assert (content, called) == ("abz", ["1.1[3]", "1.2[3]", "2"])
    assert (await film(engine, from_run=second.run_id))[1:] == ("abz", [])


@pytest.mark.parametrize(("repeatable", "called"), [(True, ["1.2[1]", "1.1[3]", "2"]), (False, ["1.2[1]", "2"])])
async def test_an_edited_file_is_used_and_a_deleted_one_is_made_again_or_put_back(
    engine, tools, studio, repeatable, called
):
    tools.add("draw", tools.functions["draw"], repeatable=repeatable)
    first, _, _ = await film(engine)
    workspace = engine.service.home.workspace(first.run_id)
    (workspace / "1.txt").write_text("EDITED", encoding="utf-8")
    (workspace / "5.txt").unlink()
    assert (await film(engine, from_run=first.run_id))[1:] == ("EDITEDbc", called)


async def test_an_edited_resource_is_taken_again(engine, studio, tmp_path):
    source = tmp_path / "text.txt"
    source.write_text("old", encoding="utf-8")
    aol = plan(
        "Step 1: Join\n USE t.join\n WITH parts: [text]\n SAVE AS film\nRESULT film: film",
        inputs='resource text: "text.txt"',
    )
    first, _, _ = await film(engine, aol=aol, file=tmp_path / "plan.aol")
    source.write_text("newer", encoding="utf-8")
    assert (await engine.run(from_run=first.run_id)).questions[0].human_only
    second, content, called = await film(engine, from_run=first.run_id, cwd=tmp_path)
    assert (content, called) == ("newer", ["1"])
    source.unlink()
    assert (await film(engine, from_run=second.run_id))[1:] == ("newer", [])


async def test_a_step_that_was_undone_is_not_reused(engine, tools):
    aol = plan(f'{PAY} UNDO USING t.put\nStep 2: Stop\n IF fail THEN\n STOP "no"\n END', inputs="fail: true")
    first = await engine.run(aol)
    assert (await engine.run(from_run=first.run_id, inputs={"fail": False})).state == "succeeded"
    assert [call.tool for call in tools.calls] == ["do", "put", "do"]


async def test_a_call_in_doubt_is_asked_about_in_a_new_run_under_another_number(engine, tools):
    tools.script("x", Fails("Lost.", "unknown"), "ok")
    first = await engine.run(plan("Step 1: Pay\n USE t.x"))
    status = await engine.run(plan("Step 2: Pay\n USE t.x"), from_run=first.run_id)
    assert (status.questions[0].kind, len(tools.calls)) == ("in_doubt", 1)


async def test_a_step_whose_first_arguments_could_not_be_worked_out_is_reused(engine, tools):
    before = "Step 0: Read\n USE t.read\n WITH value: {a: 1}\n SAVE AS row\n"
    first = await engine.run(
        plan(f"{before}Step 1: Pay\n USE t.do\n WITH value: row.b\n IF it fails THEN retry with value: 1")
    )
    assert (await engine.run(from_run=first.run_id)).state == "succeeded"
    assert tools.values("do") == [1]


async def test_redo_of_an_unknown_step_is_refused_and_leaves_nothing(engine, studio):
    first, _, _ = await film(engine)
    with pytest.raises(UsageError, match=r"no step '1.1\[9\]'"):
        await engine.start(from_run=first.run_id, redo=["1.1[9]"])
    assert [path.name for path in engine.service.home.workspaces.iterdir()] == [first.run_id]


async def test_one_request_id_gives_one_run_and_other_content_is_an_error(engine, tools):
    first = await engine.run(plan(PAY), request_id="once")
    assert await engine.start(plan(PAY), request_id="once") == first.run_id
    with pytest.raises(UsageError, match="something else"):
        await engine.start(plan(MENDED), request_id="once")
    assert len(tools.calls) == 1


async def test_a_large_value_lies_in_the_workspace_and_comes_back_on_resume(engine, tools):
    tools.script("big", "x" * 100_000)
    status = await engine.run(
        plan('Step 1: Big\n USE t.big\n SAVE AS v\nStep 2: Ask\n APPROVE "Go?"\nRESULT n: count of v')
    )
    assert len(json.dumps([event.payload for event in await engine.events(status.run_id)])) < 5000
    assert (await engine.answer(status)).results == {"n": 100_000}
