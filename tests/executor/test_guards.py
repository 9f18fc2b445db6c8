import json

import pytest

from paws.executor import run
from tests.support.engine import plan
from tests.support.replies import received

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
TEXT_OR_NULL = {"anyOf": [TEXT, {"type": "null"}]}
PERSON = {"type": "object", "properties": {"age": WHOLE, "note": TEXT}, "required": ["age"]}


def taking(schema, required=True):
    return {"type": "object", "properties": {"a": schema}, "required": ["a"] * required}


@pytest.fixture
def send(engine, tools):
    """Calls a tool with a value that the checker cannot know."""

    async def sending(schema, value, written="v", required=True):
        tools.script("give", value)
        tools.script("x", "done", schema=taking(schema, required), repeatable=True)
        return await engine.run(plan(f"Step 1: Get\nUSE t.give\nSAVE AS v\nStep 2: Send\nUSE t.x\nWITH a: {written}"))

    return sending


@pytest.mark.parametrize(
    ("schema", "value", "sent"),
    [
        (WHOLE, "30", 30),
        (WHOLE, "30.0", 30),
        ({"type": "number", "multipleOf": 0.01}, "19.99", 19.99),
        (TEXT, 42, "42"),
        ({"anyOf": [WHOLE, TEXT]}, "30", "30"),
        ({"enum": [1, 2]}, "2", 2),
        ({"type": "boolean"}, "false", False),
        ({"type": "array", "items": PERSON}, [{"age": "7", "note": None}], [{"age": 7}]),
        (TEXT_OR_NULL, None, None),
        ({"type": "string", "nullable": True, "enum": ["x"]}, None, None),
        ({"type": "string", "default": "css"}, None, "css"),
        ({"$ref": "other.json"}, [1], [1]),
    ],
)
async def test_a_value_is_converted_where_nothing_is_lost(send, tools, schema, value, sent):
    assert (await send(schema, value)).state == "succeeded"
    assert json.dumps(tools.made("x")) == json.dumps([{"a": sent}])


@pytest.mark.parametrize(
    ("schema", "value", "words"),
    [
        (WHOLE, "007", 'must be a whole number, but it is "007"'),
        (WHOLE, 2.5, "must be a whole number"),
        (WHOLE, True, "must be a whole number"),
        ({"type": "number"}, "0.12345678901234567891", "must be a number"),
        ({"type": "number", "multipleOf": 0.01}, 19.995, "a multiple of 0.01"),
        ({"type": "integer", "maximum": 5}, "6", "at most 5"),
        (TEXT, ["a"], "must be text"),
        (TEXT, None, "is required, but its value is nothing"),
        ({"enum": ["paid", "open"]}, "payed", "paid"),
        ({"type": "array", "items": PERSON}, [{"age": 1}, {"note": "x"}], "`a[1]` of `t.x` needs the field `age`"),
        ({"type": "array", "items": WHOLE}, [1, 2.5, 3.0], "`a[1]`"),
    ],
)
async def test_a_mismatch_fails_once_and_is_never_sent(send, tools, schema, value, words):
    question = (await send(schema, value)).questions[0]
    assert words in question.message
    assert question.details["attempt"] == 1
    assert not tools.made("x")


@pytest.mark.parametrize(
    ("schema", "written", "required", "sent"),
    [
        (TEXT_OR_NULL, "null", False, {"a": None}),
        ({"type": ["string", "null"]}, "null", True, {"a": None}),
        ({"type": "string", "nullable": True}, "null", False, {"a": None}),
        (TEXT_OR_NULL, "nothing", False, {}),
        (TEXT_OR_NULL, "v", False, {}),
        (TEXT_OR_NULL, "nothing", True, {"a": None}),
        (TEXT, "null", False, {}),
    ],
)
async def test_null_is_sent_where_it_is_allowed(send, tools, schema, written, required, sent):
    await send(schema, None, written, required)
    assert tools.made("x") == [sent]


async def test_a_run_from_before_the_guards_sends_and_accepts_what_it_did(send, engine, tools, monkeypatch):
    monkeypatch.setattr(run, "GUARDED_FROM_LANGUAGE", 99)
    await send(WHOLE, await received("Error: no"))
    assert tools.made("x") == [{"a": "Error: no"}]
