"""A stateful server's session is the run's own, lasts while the run waits, and is never lost in silence."""

import json
import sys
from pathlib import Path

import pytest

from paws.runtime.ownership import is_alive
from tests.support.engine import plan
from tests.support.host import end_workers, paws, write_config

BANK = Path(__file__).parents[1] / "support" / "bank_server.py"
LOGIC = """
    Step 1: Select
      USE bank.select_account
      WITH name: account
    Step 2: Pay
      USE bank.pay
      WITH amount: 1
    Step 3: Ask
      APPROVE "Pay {second}?"
    Step 4: Pay again
      USE bank.pay
      WITH amount: second
"""


def paying(grant="bank: execute"):
    return plan(LOGIC, grant, 'account: "test"\nsecond: 2')


@pytest.fixture
def bank(engine, tmp_path):
    """Configures the server, and gives a function that reads its ledger."""
    ledger = tmp_path / "ledger.txt"
    ledger.touch()

    def configure(**settings):
        entry = {"command": sys.executable, "args": [str(BANK), str(ledger)], "sandbox": "off", **settings}
        engine.service.home.config.write_text(json.dumps({"mcpServers": {"bank": entry}}), encoding="utf-8")
        return lambda: ledger.read_text(encoding="utf-8").splitlines()

    return configure


async def has_owner(engine, status):
    return is_alive(engine.service.home, (await engine.service.store.find(status.run_id)).owner)


async def test_a_session_outlasts_a_question_another_runs_timeout_and_a_saved_configuration(engine, bank):
    ledger = bank(stateful=True)
    waiting = await engine.run(paying())
    assert await has_owner(engine, waiting)
    hanging = plan("Step 1: Hang\n USE bank.hang\n TIMEOUT 0.2 seconds", "bank: execute")
    await engine.cancel((await engine.run(hanging)).run_id)
    bank(stateful=True, timeoutSeconds=500)
    other = await engine.run(paying(), inputs={"account": "other"})
    ended = [await engine.answer(each) for each in (waiting, other)]
    assert [(each.state, each.warnings) for each in ended] == [("succeeded", [])] * 2
    assert ledger() == ["test 1", "other 1", "test 2", "other 2"]


@pytest.mark.parametrize(
    ("answers", "paid"),
    [(["retry", "skip"], ["test 2"]), (["approve"], ["default 2"]), (["reject"], [])],
    ids=["set up again", "go on", "stop"],
)
async def test_a_session_that_was_lost_is_asked_about(engine, bank, answers, paid):
    ledger = bank()
    waiting = await engine.run(paying("bank: execute, stateful"))
    await engine.restart()
    status = await engine.answer(waiting)
    assert (status.questions[0].details["code"], ledger()) == ("session_lost", ["test 1"])
    for answer in answers:
        status = await engine.answer(status, answer)
    assert (status.questions, ledger()[1:]) == ([], paid)


async def test_a_session_ends_at_its_limit_and_the_run_then_holds_no_process(engine, bank):
    bank(stateful=True, sessionSeconds=1)
    logic = 'Step 1: Select\n USE bank.select_account\n WITH name: "test"\nStep 2: Ask\n APPROVE "Go?"\n'
    waiting = await engine.run(plan(f"{logic}Step 3: Look\n USE bank.account", "bank: execute"))
    while await has_owner(engine, waiting):
        await engine.service.store.wait_for_news(1, waiting.run_id)
    assert (await engine.answer(waiting)).questions[0].details["code"] == "session_lost"


async def test_a_rerun_that_needs_the_session_asks_and_one_that_does_not_is_left_alone(engine, bank):
    ledger = bank(stateful=True, exclusive=True)
    first = await engine.run(paying())
    second = await engine.answer(await engine.run(from_run=first.run_id, inputs={"second": 3}))
    assert "belongs to an earlier run" in second.questions[0].message
    second = await engine.answer(await engine.answer(second, "retry"), "skip")
    assert ((await engine.run(from_run=second.run_id)).state, ledger()) == ("succeeded", ["test 1", "test 3"])


async def test_a_call_from_another_session_is_not_reused_in_one_that_has_gone_another_way(engine, bank):
    ledger = bank(stateful=True)
    first = await engine.answer(await engine.run(paying()))
    second = await engine.run(from_run=first.run_id, inputs={"account": "other"})
    assert (second.questions[0].step, second.questions[0].details["code"]) == ("2", "repeats_effect")
    await engine.answer(second)
    assert ledger() == ["test 1", "test 2", "other 1"]


async def test_runs_take_turns_at_a_server_of_which_there_can_be_only_one(engine, bank):
    ledger = bank(stateful=True, exclusive=True)
    first = await engine.run(paying())
    second = await engine.start(paying(), inputs={"account": "other"})
    await engine.until(second, lambda status: any("its turn" in each for each in status.warnings))
    await engine.answer(first)
    await engine.answer(await engine.until(second))
    assert ledger() == ["test 1", "test 2", "other 1", "other 2"]


async def test_a_restart_of_any_other_server_is_warned_of(engine, bank):
    bank(stateful=False)
    waiting = await engine.run(paying("bank: execute, stateful"))
    assert not await has_owner(engine, waiting)
    await engine.restart()
    (warning,) = (await engine.answer(waiting)).warnings
    assert warning.startswith("`bank` was started again in the middle of the run.")


def test_a_session_outlasts_the_command_that_started_its_run(tmp_path, monkeypatch):
    (ledger := tmp_path / "ledger.txt").touch()
    entry = {"command": sys.executable, "args": [str(BANK), str(ledger)], "sandbox": "off", "stateful": True}
    write_config(home := tmp_path / "home", mcpServers={"bank": entry})
    monkeypatch.setenv("PAWS_HOME", str(home))
    (tmp_path / "plan.aol").write_text(paying(), encoding="utf-8")
    try:
        waiting = json.loads(paws("run", tmp_path / "plan.aol", "--json", expect=3).stdout)
        paws("approve", waiting["run_id"], "q1")
    finally:
        end_workers(home)
    assert ledger.read_text(encoding="utf-8").splitlines() == ["test 1", "test 2"]
