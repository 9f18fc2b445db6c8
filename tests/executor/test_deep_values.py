"""A value that is nested too deeply is refused on entry, and one at the limit can be shown."""

import json

import pytest

from paws.service.approve import answer_each
from paws.service.core import COMMAND_LINE
from paws.service.trying import try_tool
from paws_common.nesting import is_too_deep
from paws_schemas.errors import PawsError
from tests.support.chat import chatting
from tests.support.engine import plan

ECHO = plan("Step 1: Echo\nUSE t.do\nWITH value: rows\nSAVE AS v\nRESULT v: v", inputs="rows: []")
ASK = 'Step 1: Ask\nASK "Which?"\n{}\nSAVE AS v\nRESULT v: v'
REFUSAL = "nested more than 100 deep"


def as_json(depth):
    return "[" * depth + "]" * depth


def nested(depth):
    value = []
    for _ in range(depth - 1):
        value = [value]
    return value


async def test_a_value_at_the_limit_goes_through_a_run_and_its_status(engine):
    status = await engine.run(ECHO, inputs={"rows": nested(100)})
    assert json.loads(status.model_dump_json())["results"] == {"v": nested(100)}


@pytest.mark.parametrize("depth", [101, 300, 5000])
async def test_deeper_inputs_mocks_and_arguments_to_try_are_refused(engine, depth):
    for request in ({"inputs": {"rows": nested(depth)}}, {"mock": {"t.do": nested(depth)}}):
        with pytest.raises(PawsError, match=REFUSAL):
            await engine.start(ECHO, request_id="once", **request)
    with pytest.raises(PawsError, match=REFUSAL):
        await try_tool(engine.service, "t.read", {"value": nested(depth)})


async def test_an_input_given_as_text_is_refused_too(engine):
    with pytest.raises(PawsError) as refused:
        await engine.start(ECHO, inputs={"rows": as_json(300)})
    assert REFUSAL in str(refused.value)


async def test_a_deep_answer_is_refused_and_its_question_stays_open(engine):
    status = await engine.run(plan(ASK.format("")))
    with pytest.raises(PawsError, match=REFUSAL):
        await engine.tell(status, "answer", value=nested(300))
    assert REFUSAL in (await answer_each(engine.service, status.run_id, {"q1": nested(300)}, COMMAND_LINE))["q1"]
    assert (await engine.answer(status, "answer", value=1)).results == {"v": 1}


async def test_an_answer_that_is_deep_once_it_is_read_is_asked_for_again(engine):
    status = await engine.run(plan(ASK.format("READ AS list")))
    status = await engine.answer(status, "answer", value=as_json(300))
    assert "The last answer will not do" in status.questions[0].message


async def test_a_host_gets_the_refusal_as_a_tool_error():
    async with chatting() as chat:
        for inputs in ({"rows": nested(150)}, f'{{"rows": {as_json(300)}}}'):
            reply = await chat.call("run_workflow", aol=ECHO, inputs=inputs, fails=True)
            assert reply["error"]["code"] == "too_deep"


def test_a_value_that_holds_itself_is_too_deep():
    value = []
    value += [value, value]
    assert is_too_deep(value)
