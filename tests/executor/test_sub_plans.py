import pytest

from tests.support.engine import Fails, plan


@pytest.fixture
def family(tmp_path):
    def write(parent, **children):
        for name, text in {"parent": parent, **children}.items():
            (tmp_path / f"{name}.aol").write_text(text, encoding="utf-8")
        return {"aol": parent, "file": tmp_path / "parent.aol"}

    return write


async def test_a_sub_plan_is_stored_with_its_parent_and_addressed_under_it(engine, family, tmp_path):
    child = """
        Step 1: Ask
          APPROVE "Go?"
        Step 2: Each
          REPEAT 1 TIMES
            Step 2.1: Do
              USE t.do
              WITH value: n + 1
              SAVE AS m
          END
        RESULT m: m
    """
    parent = 'Step 4: Run\n RUN "child.aol"\n WITH n: 1\n SAVE AS got\n CHECK got.m is 2\nRESULT got: got'
    status = await engine.run(**family(plan(parent), child=plan(child, inputs="n: required")))
    (tmp_path / "child.aol").unlink()
    status = await engine.answer(status)
    assert status.results == {"got": {"m": 2}}
    assert [event.step for event in await engine.events(status.run_id, "SUCCESS")] == ["4/1", "4/2.1[1]", "4"]


async def test_a_sub_plan_that_stops_fails_its_run_step_where_a_remedy_matches(engine, tools, family):
    tools.script("flaky", Fails("first"), "fine")
    child = plan("Step 1: Try\n USE t.flaky\n SAVE AS v\n IF it fails THEN stop\nRESULT v: v")
    caught = plan('Step 1: Run\n RUN "child.aol"\n SAVE AS got\n IF it fails THEN retry once\nRESULT got: got')
    assert (await engine.run(**family(caught, child=child))).results == {"got": {"v": "fine"}}
    status = await engine.run(**family(plan('Step 1: Run\n RUN "child.aol"'), child=plan('Step 7: No\n STOP "why"')))
    assert (status.state, status.error.step, status.error.message) == ("failed", "1/7", "why")


async def test_finish_in_a_sub_plan_ends_only_that_plan(engine, family):
    parent = plan('Step 1: Run\n RUN "child.aol"\n SAVE AS got\nSET after TO 1\nRESULT got: got, after: after')
    status = await engine.run(**family(parent, child=plan("SET a TO 1\nFINISH\nSET b TO 2\nRESULT a: a, b: b")))
    assert status.results == {"got": {"a": 1, "b": None}, "after": 1}


async def test_a_sub_plan_is_stopped_at_its_timeout(engine, tools, family):
    parent = plan('Step 1: Run\n RUN "child.aol"\n TIMEOUT 1 minutes\n IF it fails THEN skip')
    status = await engine.run(**family(parent, child=plan("WAIT 1 hours\nStep 1: Late\n USE t.do")))
    assert status.state == "succeeded"
    assert not tools.calls
    assert engine.clock.ahead < 100


PAY_THEN_STOP = plan('Step 1: Pay\n USE t.do\nSTOP "no"')


async def test_a_remedy_for_every_call_does_not_overrule_a_sub_plans_stop(engine, tools, family):
    parent = plan('IF the call fails THEN retry\nStep 1: Run\n RUN "child.aol"')
    assert (await engine.run(**family(parent, child=PAY_THEN_STOP))).state == "failed"
    assert len(tools.calls) == 1


async def test_a_timer_that_was_cut_short_is_not_active_while_the_run_waits(engine, family):
    parent = plan('Step 1: Run\n RUN "child.aol"\n TIMEOUT 1 minutes')
    status = await engine.run(**family(parent, child=plan("WAIT 1 hours")))
    assert (status.state, status.active) == ("waiting", [])


@pytest.mark.parametrize("ending", ["FINISH", 'STOP "no"'])
async def test_a_call_in_doubt_is_asked_about_though_its_sibling_ends_the_sub_plan(engine, tools, family, ending):
    tools.script("pay", Fails("Lost.", "unknown"))
    child = f"""
        Step 1: Both
          IN PARALLEL
            Step 1.1: Pay
              USE t.pay
            Step 1.2: End
              REPEAT 1 TIMES
                Step 1.2.1: Once the other is sent
                  USE t.read
                {ending}
              END
          END
    """
    parent = plan('Step 1: Run\n RUN "child.aol"\n IF it fails THEN skip')
    status = await engine.run(**family(parent, child=plan(child)))
    assert [question.kind for question in status.questions] == ["in_doubt"]
    assert (await engine.answer(status, "answer", value="paid")).state == "succeeded"
    assert len(tools.made("pay")) == 1


async def test_a_sub_plan_that_succeeded_on_a_retry_is_reused(engine, tools, family):
    tools.script("flaky", Fails(), "fine")
    child = plan("Step 1: Pay\n USE t.do\nStep 2: Try\n USE t.flaky\n IF it fails THEN stop")
    first = await engine.run(**family(plan('Step 1: Run\n RUN "child.aol"\n IF it fails THEN retry'), child=child))
    status = await engine.run(from_run=first.run_id)
    assert (status.state, status.reused_steps, len(tools.calls)) == ("succeeded", 2, 4)


@pytest.mark.parametrize(("undoing", "made"), [("gone", 2), (Fails(), 1)])
async def test_a_sub_plan_is_made_again_only_if_it_was_really_undone(engine, tools, family, undoing, made):
    tools.script("unmake", undoing)
    parent = plan('Step 1: Run\n RUN "child.aol"\n UNDO USING t.unmake\nSTOP "no"')
    first = await engine.run(**family(parent, child=plan("Step 1: Make\n USE t.do")))
    await engine.run(from_run=first.run_id)
    assert len(tools.made("do")) == made


async def test_redo_names_a_round_of_a_loop_in_a_sub_plan(engine, tools, family):
    child = plan("Step 3: All\n REPEAT 3 TIMES, NUMBERED n\n Step 3.1: One\n USE t.do\n WITH value: n\n END")
    first = await engine.run(**family(plan('Step 4: Run\n RUN "child.aol"'), child=child))
    await engine.run(from_run=first.run_id, redo=["4/3[2]"])
    assert tools.values() == [1, 2, 3, 2]
