import pytest

from tests.support.engine import Fails, plan
from tests.support.replies import received, reply


def step(*clauses):
    return plan("\n".join(["Step 1: Call", "USE t.x", "SAVE AS v", *clauses, "RESULT v: v"]))


async def test_checks_see_the_value_that_was_read(engine, tools):
    tools.script("x", await received("[{'id': 1}, {'id': 2}]"))
    status = await engine.run(step("READ AS list", "CHECK count of v is 2"))
    assert status.results == {"v": [{"id": 1}, {"id": 2}]}


async def test_a_reply_of_another_kind_fails_validation_and_cannot_be_kept(engine, tools):
    tools.script("x", await received("Please log in."))
    assert (await engine.run(step("READ AS list", "IF validation fails THEN skip with [0]"))).results == {"v": [0]}
    status = await engine.run(step("READ AS list"))
    assert "Please log in." in status.questions[0].message
    assert "approve" not in status.questions[0].options
    await engine.restart()
    status = await engine.answer(status, "answer", value="none, sorry")
    assert "cannot be read as a list" in status.questions[0].message
    assert (await engine.answer(status, "answer", value="[1]")).results == {"v": [1]}
    assert len(tools.calls) == 2


async def test_named_words_make_an_empty_list(engine, tools):
    tools.script("x", await received("No events found for Monday."))
    assert (await engine.run(step('READ AS list, EMPTY IF "No events found"'))).results == {"v": []}


@pytest.mark.parametrize("padding", ["", "x" * 200_000], ids=["small", "large"])
async def test_a_rerun_reads_the_kept_reply_by_its_new_clause_and_calls_nothing(engine, tools, padding):
    text = f'{{"id":  "{padding}"}}'
    tools.script("x", await received(reply(text)))
    status = await engine.run(step())
    for clause, holds in [
        ("READ AS list", "v is a list"),
        ("READ AS reply", f"count of v.text is {len(text)}"),
        ("", f"count of v.id is {len(padding)}"),
    ]:
        status = await engine.run(step(clause, f"CHECK {holds}").replace("v: v", "ok: true"), from_run=status.run_id)
        assert status.results == {"ok": True}
    assert len(tools.calls) == 1


async def test_mending_the_clause_does_not_repeat_the_effect(engine, tools):
    tools.script("x", await received("Booked as 17"))
    failed = await engine.run(step("READ AS number", "IF it fails THEN stop"))
    assert failed.state == "failed"
    assert (await engine.run(step("READ AS text"), from_run=failed.run_id)).results == {"v": "Booked as 17"}
    assert len(tools.calls) == 1


async def test_a_question_is_put_again_until_its_answer_can_be_read(engine):
    asking = plan('Step 1: Ask\nASK "How many?"\nREAD AS number\nSAVE AS n\nRESULT n: n')
    status = await engine.answer(await engine.run(asking), "answer", value="a dozen")
    assert all(words in status.questions[0].message for words in ("How many?", "a dozen"))
    await engine.restart()
    status = await engine.answer(status, "answer", value=" 12")
    assert status.results == {"n": 12}
    assert (await engine.run(asking.replace("AS number", "AS text"), from_run=status.run_id)).results == {"n": " 12"}


async def test_a_bare_error_is_a_failed_call(engine, tools):
    tools.script("x", await received("Database error: no such table: nope"), Fails("Called twice."))
    status = await engine.run(step("IF the call fails THEN skip with feedback"))
    assert status.results == {"v": "Database error: no such table: nope"}
