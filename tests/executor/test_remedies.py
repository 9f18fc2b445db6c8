from uuid import UUID

import pytest

from paws_schemas.errors import UsageError
from tests.support.engine import Fails, plan

UNKNOWN = Fails("The connection was lost.", "unknown")


def step(*clauses, tool="x", before=""):
    return plan("\n".join([before, "Step 1: Try", f"USE t.{tool}", "SAVE AS v", *clauses, "RESULT v: v"]))


async def test_seed_plus_one_counts_up_from_the_last_attempt(engine, tools):
    tools.add("x", lambda seed: seed)
    status = await engine.run(step("WITH seed: 7", "CHECK v is 9", "IF validation fails THEN retry with seed+1"))
    assert status.results == {"v": 9}
    assert tools.made() == [{"seed": 7}, {"seed": 8}, {"seed": 9}]
    assert len({call.idempotency_key for call in tools.calls}) == 3
    assert all(str(UUID(call.idempotency_key, version=4)) == call.idempotency_key for call in tools.calls)
    assert engine.clock.naps == []


async def test_a_retry_sees_the_feedback_and_its_attempt(engine, tools):
    tools.script("x", Fails("too salty"), "good")
    await engine.run(step('WITH p: "soup"', 'IF it fails THEN retry with p: "{attempt}: {feedback}"'))
    assert tools.made() == [{"p": "soup"}, {"p": "2: too salty"}]


@pytest.mark.parametrize(
    ("remedy", "naps"), [("retry", [0.5, 1, 2]), ("retry once", [0.5]), ("retry twice after 30 seconds", [30, 30])]
)
async def test_failed_calls_are_retried_after_pauses_and_then_escalate(engine, tools, remedy, naps):
    tools.script("x", Fails("no luck"))
    status = await engine.run(step(f"IF the call fails THEN {remedy}"))
    assert engine.clock.naps == pytest.approx(naps, abs=0.3)
    question = status.questions[0]
    assert (question.kind, question.details["attempt"]) == ("escalation", len(naps) + 1)
    assert "no luck" in question.message
    assert "approve" not in question.options


async def test_the_first_matching_remedy_that_is_not_used_up_applies_and_the_plans_own_come_last(engine, tools):
    tools.script("x", Fails())
    tools.script("y", Fails("nor this"))
    remedies = ["IF validation fails THEN stop", "IF it fails THEN use t.y", "IF it still fails THEN retry once"]
    status = await engine.run(step("WITH a: 1", *remedies, before="IF it fails THEN skip with {error: feedback}"))
    assert [(call.tool, call.arguments) for call in tools.calls] == [("x", {"a": 1}), ("y", {"a": 1}), ("x", {"a": 1})]
    assert status.results == {"v": {"error": "It failed."}}


async def test_another_tool_gets_only_its_own_arguments_and_faces_the_same_checks(engine, tools):
    tools.script("x", 1)
    clauses = [
        "WITH a: 1",
        "CHECK v is 3",
        "IF it fails THEN use t.do with value: 2",
        "IF it fails THEN use t.do with value: 3",
    ]
    assert (await engine.run(step(*clauses))).results == {"v": 3}
    assert tools.made("do") == [{"value": 2}, {"value": 3}]


async def test_a_remedy_for_every_call_changes_only_arguments_that_the_tool_takes(engine, tools):
    tools.script("x", Fails(), 1, schema={"properties": {"seed": {"type": "integer", "default": 40}}})
    tools.script("y", Fails(), 2, schema={"properties": {}})
    await engine.run(plan("IF it fails THEN retry with seed+1\nStep 1: A\n USE t.x\nStep 2: B\n USE t.y"))
    assert tools.made() == [{}, {"seed": 41}, {}, {}]


@pytest.mark.parametrize(
    ("repeatable", "clause", "calls"), [(True, "", 3), (False, "SAFE TO REPEAT", 3), (False, "", 1)]
)
async def test_with_no_remedy_only_a_safe_call_is_retried(engine, tools, repeatable, clause, calls):
    tools.script("x", Fails(), repeatable=repeatable)
    assert (await engine.run(step(clause))).state == "waiting"
    assert len(tools.calls) == calls


async def test_arguments_that_cannot_be_worked_out_fail_the_call_without_sending_it(engine, tools):
    before = "Step 0: Read\n USE t.read\n WITH value: {a: 1}\n SAVE AS row"
    status = await engine.run(
        step("WITH value: row.b", 'IF the call fails THEN retry with value: "mended"', tool="do", before=before)
    )
    assert status.results == {"v": "mended"}
    assert tools.values("do") == ["mended"]


async def test_stop_fails_the_run_with_the_reason_and_the_tools_words(engine, tools):
    tools.script("x", Fails("disk on fire"))
    status = await engine.run(step('IF it fails THEN stop "Gave up"'))
    assert (status.state, status.error.step, status.error.line) == ("failed", "1", 6)
    assert status.error.message == "Gave up (disk on fire)"


@pytest.mark.parametrize(
    ("decision", "more", "value"),
    [("approve", {}, 1), ("answer", {"value": 2}, 2), ("skip", {}, None), ("retry", {"value": {"value": 2}}, 2)],
)
async def test_each_answer_to_an_escalation_settles_the_step(engine, decision, more, value):
    status = await engine.run(step("WITH value: 1", "CHECK v is 2", tool="do"))
    assert status.questions[0].details["output"] == 1
    assert (await engine.answer(status, decision, **more)).results == {"v": value}


async def test_an_answer_that_fails_a_check_is_shown_before_it_is_kept(engine):
    status = await engine.answer(await engine.run(step("WITH value: 1", "CHECK v is 2", tool="do")), "answer", value=3)
    assert "fails a check" in status.questions[0].message
    assert (await engine.answer(status)).results == {"v": 3}


async def test_the_output_of_a_call_that_was_in_doubt_faces_the_checks_and_remedies(engine, tools):
    tools.script("x", UNKNOWN, 2)
    status = await engine.run(step("CHECK v is 2", "IF validation fails THEN retry"))
    assert (await engine.answer(status, "answer", value=1)).results == {"v": 2}


async def test_safe_to_repeat_says_nothing_of_a_remedys_other_tool(engine, tools):
    tools.script("x", Fails())
    tools.script("pay", UNKNOWN)
    status = await engine.run(step("SAFE TO REPEAT", "IF it fails THEN use t.pay"))
    assert (status.questions[0].kind, len(tools.made("pay"))) == ("in_doubt", 1)


async def test_a_persons_feedback_takes_the_place_of_the_failures(engine, tools):
    clauses = ['WITH value: "x"', 'CHECK v is "warmer"', "IF validation fails THEN retry once with value: feedback"]
    status = await engine.answer(await engine.run(step(*clauses, tool="do")), "retry", feedback="warmer")
    assert status.results == {"v": "warmer"}
    assert len(tools.calls) == 3


async def test_a_stated_wait_is_kept_and_a_spent_quota_asks_at_once(engine, tools):
    tools.script("x", Fails("Slow down.", retry_after=42), Fails("Come back tomorrow.", needs_user=True))
    status = await engine.run(step("IF it fails THEN replan"))
    assert engine.clock.naps == pytest.approx([42], abs=0.3)
    assert (status.questions[0].kind, len(tools.calls)) == ("escalation", 2)


async def test_a_service_that_keeps_saying_later_ends_in_a_question_and_no_replan(engine, tools):
    tools.script("x", Fails("Slow down.", retry_after=60))
    status = await engine.run(step("IF it fails THEN replan"))
    assert (status.questions[0].kind, len(tools.calls)) == ("escalation", 6)


async def test_an_unknown_outcome_is_sent_again_twice_under_one_key_if_that_is_safe(engine, tools):
    tools.script("x", UNKNOWN, repeatable=True)
    assert (await engine.run(step("IF the call fails THEN skip"))).state == "succeeded"
    assert len(tools.calls) == 3
    assert len({call.idempotency_key for call in tools.calls}) == 1


@pytest.mark.parametrize(
    ("decision", "more", "value", "calls"),
    [("retry", {}, "ok", 2), ("answer", {"value": 5}, 5, 1), ("skip", {}, None, 1)],
)
async def test_an_unknown_outcome_that_is_not_safe_asks_whatever_the_remedies(
    engine, tools, decision, more, value, calls
):
    tools.script("x", UNKNOWN, "ok")
    status = await engine.run(step("IF it fails THEN retry"))
    assert (status.questions[0].kind, len(tools.calls)) == ("in_doubt", 1)
    assert (await engine.answer(status, decision, **more)).results == {"v": value}
    assert len(tools.calls) == calls
    assert len({call.idempotency_key for call in tools.calls}) == 1


async def test_a_retry_keeps_the_key_for_as_long_as_the_outcome_is_unknown(engine, tools):
    tools.script("x", UNKNOWN, Fails("It is restarting.", code="not_sent"), Fails("No."), "ok", repeatable=True)
    assert (await engine.run(step())).results == {"v": "ok"}
    keys = [call.idempotency_key for call in tools.calls]
    assert keys[0] == keys[1] == keys[2] != keys[3]


async def test_with_no_judge_a_judged_check_asks_and_never_passes_by_default(engine, tools):
    status = await engine.run(
        step('WITH value: "hi"', 'CHECK v satisfies "polite"', "IF it fails THEN skip", tool="read")
    )
    assert (status.questions[0].details["code"], len(tools.calls)) == ("judge_unsure", 1)
    assert (await engine.answer(status)).results == {"v": "hi"}


async def test_a_check_on_a_set_escalates(engine):
    status = await engine.run(plan("Step 1: Name\n SET n TO 1\n CHECK n is 2\nRESULT n: n"))
    with pytest.raises(UsageError, match="no arguments"):
        await engine.tell(status, "retry", value={"n": 2})
    assert (await engine.answer(status, "answer", value=2)).results == {"n": 2}


UNDOABLE = """
    Step 1: Make three
      FOR EACH x IN [1, 2, 3]
        Step 1.1: Make
          USE t.make
          WITH value: x
          SAVE AS made
          UNDO USING t.unmake WITH value: made
          IF it fails THEN skip
      END
    Step 2: Confirm
      APPROVE "Keep them?"
"""


@pytest.fixture
def maker(tools):
    tools.script("make", "a", Fails(), "c")
    tools.script("unmake", "gone")


@pytest.mark.usefixtures("maker")
@pytest.mark.parametrize(
    ("decision", "state", "undone"), [("reject", "cancelled", ["c", "a"]), ("approve", "succeeded", [])]
)
async def test_steps_that_succeeded_are_undone_latest_first(engine, tools, decision, state, undone):
    assert (await engine.answer(await engine.run(plan(UNDOABLE)), decision)).state == state
    assert tools.values("unmake") == undone


@pytest.mark.usefixtures("maker")
async def test_an_undo_that_fails_is_reported_and_the_others_are_still_made(engine, tools):
    tools.script("unmake", Fails("stuck fast"), "gone")
    status = await engine.cancel((await engine.run(plan(UNDOABLE))).run_id)
    assert tools.values("unmake") == ["c", "a"]
    assert status.state == "cancelled"
    assert "Step 1.1[3] was not undone: stuck fast" in status.error.message


@pytest.mark.usefixtures("maker")
@pytest.mark.parametrize(
    ("decision", "undone"), [("retry", ["c", "c", "a"]), ("answer", ["c", "a"]), ("reject", ["c", "a"])]
)
async def test_an_undo_in_doubt_asks(engine, tools, decision, undone):
    tools.script("unmake", UNKNOWN, "gone")
    status = await engine.cancel((await engine.run(plan(UNDOABLE))).run_id)
    assert (status.state, status.questions[0].kind) == ("waiting", "in_doubt")
    assert (await engine.answer(status, decision)).state == "cancelled"
    assert tools.values("unmake") == undone


async def test_cancelling_gives_up_a_call_in_flight_and_says_that_it_is_in_doubt(engine, tools):
    entered, _ = tools.gate("x")
    run_id = await engine.start(step())
    await entered.wait()
    status = await engine.cancel(run_id)
    assert status.state == "cancelled"
    assert "may or may not" in status.error.message
    assert len(await engine.events(run_id, "IN_DOUBT")) == 1
