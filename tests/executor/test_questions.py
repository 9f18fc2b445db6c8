import asyncio
import json

import pytest

from paws.service.core import AGENT
from paws_schemas.calls import ExecutionResult
from paws_schemas.errors import UsageError
from tests.support.engine import Fails, plan

TWO_QUESTIONS = """
    Step 1: Both
      IN PARALLEL
        Step 1.1: A
          ASK "A?"
          SAVE AS a
        Step 1.2: B
          ASK "B?"
          SAVE AS b
      END
    RESULT a: a, b: b
"""


def configure(engine, **config):
    engine.service.home.config.write_text(json.dumps(config), encoding="utf-8")


async def test_two_questions_answered_in_reverse_order_each_get_their_own_answer(engine):
    status = await engine.run(plan(TWO_QUESTIONS))
    assert [question.message for question in status.questions] == ["A?", "B?"]
    status = await engine.answer(status, "answer", question=1, value="bee")
    assert [question.message for question in status.questions] == ["A?"]
    assert (await engine.answer(status, "answer", value=[0])).results == {"a": [0], "b": "bee"}


async def test_the_same_answer_again_changes_nothing_and_another_is_an_error(engine, tools):
    asked = await engine.run(plan("Step 1: Costly\n USE t.do\n NEEDS APPROVAL"))
    done = await engine.answer(asked)
    assert (await engine.answer(asked)).last_event == done.last_event
    with pytest.raises(UsageError, match="already answered"):
        await engine.tell(asked, "reject")
    assert len(tools.calls) == 1


async def test_a_costly_step_before_an_approval_and_a_restart_runs_once(engine, tools):
    status = await engine.run(plan('Step 1: Costly\n USE t.do\nStep 2: Ask\n APPROVE "Go?"\nStep 3: More\n USE t.put'))
    await engine.restart()
    assert (await engine.answer(status)).state == "succeeded"
    assert [call.tool for call in tools.calls] == ["do", "put"]


async def test_a_yes_covers_exactly_the_arguments_shown(engine, tools):
    tools.script("x", Fails(), Fails(), "ok")
    remedies = "IF it fails THEN retry once\n IF it fails THEN retry once with n+1"
    status = await engine.run(plan(f"Step 1: Pay\n USE t.x\n WITH n: 1\n NEEDS APPROVAL\n {remedies}"))
    assert (status.questions[0].details["arguments"], tools.calls) == ({"n": 1}, [])
    status = await engine.answer(status)
    assert (status.questions[0].details["arguments"], len(tools.calls)) == ({"n": 2}, 2)


async def test_a_question_holds_up_only_its_own_branch(engine, tools):
    _, leave = tools.gate("slow")
    logic = 'Step 1: Both\n IN PARALLEL\n Step 1.1: A\n APPROVE "A?"\n Step 1.2: B\n USE t.slow\n END'
    run_id = await engine.start(plan(logic))
    assert (await engine.until(run_id, lambda status: status.questions and status.active)).state == "running"
    leave.set()
    assert (await engine.until(run_id)).state == "waiting"


async def test_rounds_that_wait_give_up_their_places_and_the_limit_holds_when_they_return(engine, tools):
    inside, most = [], []

    async def work(value):
        inside.append(value)
        most.append(len(inside))
        await asyncio.sleep(0)
        inside.remove(value)

    tools.add("work", work)
    logic = """
        Step 1: All
          FOR EACH x IN [1, 2, 3, 4, 5, 6], 2 AT A TIME
            Step 1.1: One
              USE t.work
              WITH value: x
              NEEDS APPROVAL
          END
    """
    status = await engine.run(plan(logic))
    assert len(status.questions) == 6
    for index in range(6):
        await engine.tell(status, question=index)
    assert (await engine.until(status.run_id, lambda status: status.state == "succeeded")).progress.done == 6
    assert max(most) <= 2


async def test_a_loop_stops_starting_rounds_when_too_many_wait(engine, tools):
    tools.script("x", Fails())
    status = await engine.run(plan("Step 1: All\n REPEAT 5000 TIMES, 4 AT A TIME\n Step 1.1: One\n USE t.x\n END"))
    assert status.open_questions == len(tools.calls) == 104


@pytest.mark.parametrize("rounds", ["", ", 4 AT A TIME"])
async def test_the_call_limit_asks_once_and_approving_allows_as_much_again(engine, tools, rounds):
    logic = f"Step 1: All\n REPEAT 7 TIMES{rounds}\n Step 1.1: One\n USE t.do\n END"
    status = await engine.run(plan(logic, "t: execute\nLIMIT 3 calls"))
    for calls in (3, 6):
        assert ([question.kind for question in status.questions], len(tools.calls)) == (["limit"], calls)
        status = await engine.answer(status)
    assert (status.state, len(tools.calls)) == ("succeeded", 7)


async def test_tokens_that_tools_report_count_towards_the_limit(engine, tools):
    tools.script("x", ExecutionResult("ok", tokens=60))
    status = await engine.run(
        plan("Step 1: All\n REPEAT 3 TIMES\n Step 1.1: One\n USE t.x\n END", "t: execute\nLIMIT 100 tokens")
    )
    assert (status.questions[0].details["used"], len(tools.calls)) == (120, 2)


async def test_the_time_limit_counts_running_and_not_waiting(engine, tools):
    logic = 'Step 1: Ask\n APPROVE "Go?"\nStep 2: A\n USE t.do\nWAIT 2 hours\nStep 3: B\n USE t.put'
    status = await engine.run(plan(logic, "t: execute\nLIMIT 1 hours"))
    engine.clock.ahead = 86_400
    status = await engine.answer(status)
    assert (status.questions[0].kind, [call.tool for call in tools.calls]) == ("limit", ["do"])


async def test_a_sub_plans_calls_count_towards_its_parents_limit(engine, tools, tmp_path):
    (tmp_path / "child.aol").write_text(plan("Step 1: A\n USE t.do\nStep 2: B\n USE t.do"), encoding="utf-8")
    status = await engine.run(
        plan('Step 1: Run\n RUN "child.aol"', "t: execute\nLIMIT 1 calls"), file=tmp_path / "p.aol"
    )
    assert (status.questions[0].kind, status.questions[0].step, len(tools.calls)) == ("limit", "1/2", 1)


@pytest.mark.parametrize(
    ("config", "clause"),
    [({"approvals": "human"}, "NEEDS APPROVAL"), ({"mcpServers": {"t": {"command": "t", "approve": ["d*"]}}}, "")],
)
async def test_an_agent_cannot_release_a_human_only_question(engine, tools, config, clause):
    configure(engine, **config)
    status = await engine.run(plan(f"Step 1: Delete\n USE t.do\n {clause}"))
    assert status.questions[0].human_only
    with pytest.raises(UsageError, match=f"paws approve {status.run_id} q1"):
        await engine.tell(status, channel=AGENT)
    assert not tools.calls
    assert (await engine.events(status.run_id, "ANSWER_REFUSED"))[0].payload["channel"] == "mcp"
    assert (await engine.answer(status)).state == "succeeded"
    assert (await engine.events(status.run_id, "ANSWER"))[0].payload["channel"] == "cli"


async def test_a_resource_outside_the_granted_folders_needs_a_person(engine, tools, tmp_path):
    (tmp_path / "notes.txt").write_text("private", encoding="utf-8")
    aol = plan("Step 1: Read\n USE t.read\n WITH value: notes.name", inputs="resource notes: required")
    status = await engine.run(aol, resources=[str(tmp_path / "notes.txt")])
    assert status.questions[0].human_only
    assert not (engine.service.home.workspace(status.run_id) / "notes.txt").exists()
    await engine.answer(status)
    assert tools.values() == ["notes.txt"]


async def test_a_servers_question_is_answered_while_its_call_stays_open(engine, tools):
    form = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    tools.add("x", lambda call: call.on_elicit("How many?", form))
    run_id = await engine.start(plan("Step 1: Ask\n USE t.x\n SAVE AS v\nRESULT v: v"))
    status = await engine.until(run_id, lambda status: status.state == "waiting")
    with pytest.raises(UsageError, match="does not fit"):
        await engine.tell(status, "answer", value="many")
    assert (await engine.answer(status, "answer", value=3)).results == {"v": {"n": 3}}
    assert len(tools.calls) == 1


async def test_a_decision_that_does_not_fit_is_refused_with_those_that_do(engine):
    status = await engine.run(plan(TWO_QUESTIONS))
    with pytest.raises(UsageError, match="answer, reject"):
        await engine.tell(status, "approve")
