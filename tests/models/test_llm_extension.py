import io
import json
import sys

import pytest
from mcp import Client, StdioServerParameters
from PIL import Image

from paws_extensions.llm.server import server
from paws_schemas.calls import NEEDS_USER_META, RETRY_AFTER_META, TOKENS_META
from tests.support.extension_calls import Caller
from tests.support.model_stand_in import TOKENS, Failure, Reply

SCHEMA = {"type": "object", "properties": {"age": {"type": "integer"}}, "required": ["age"]}


@pytest.fixture
def call(model, tmp_path, monkeypatch):
    monkeypatch.setenv("PAWS_WRITER", json.dumps(model.settings))
    return Caller(server, tmp_path)


async def test_the_extension_starts_as_a_program_and_reports_its_tokens(model, tmp_path):
    environment = {"PAWS_WRITER": json.dumps(model.settings)}
    program = StdioServerParameters(command=sys.executable, args=["-m", "paws_extensions.llm"], env=environment)
    model.script = ["Gulls."]
    async with Client(program) as client:
        tools = (await client.list_tools()).tools
        result = await client.call_tool("generate_text", {"prompt": "Birds?", "system": "Be brief."})
    assert [tool.annotations.read_only_hint for tool in tools] == [True] * 3
    assert (result.structured_content, result.meta[TOKENS_META]) == ({"result": "Gulls."}, TOKENS)
    assert model.requests[0].turns == [("system", "Be brief."), ("user", "Birds?")]


@pytest.mark.parametrize("answer", [{"items": ["a", "b"]}, ["a", "b"], 'Here:\n```json\n{"items": ["a", "b"]}\n```'])
async def test_a_list_comes_back_as_items(call, model, answer):
    model.script = [answer]
    assert await call("generate_list", prompt="Letters", count=2) == {"items": ["a", "b"]}


async def test_a_list_of_the_wrong_length_fails(call, model):
    model.script = [{"items": ["a"]}]
    assert "wrote 1 items, not 2" in await call.refusal("generate_list", prompt="Letters", count=2)


async def test_json_that_fits_is_the_value(call, model):
    model.script = [{"age": 7}]
    assert await call("generate_json", prompt="Age?", schema=SCHEMA) == {"age": 7}


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ({"age": "seven"}, "breaks the schema at $.age"),
        ([7], "not an object"),
        ("About seven", "not JSON"),
        ('{"age": NaN}', "not JSON"),
        (Reply('{"age": 7}', "length"), "cut off"),
        (Reply("I will not", "refusal"), "refused to answer: I will not"),
    ],
)
async def test_a_bad_answer_is_a_failed_call_whose_tokens_count(call, model, answer, words):
    model.script = [answer]
    result = await call.result("generate_json", prompt="Age?", schema=SCHEMA)
    assert result.is_error and words in result.content[0].text
    assert result.meta[TOKENS_META] == TOKENS


@pytest.mark.parametrize("schema", [{"type": "wholenumber"}, {"type": "array"}])
async def test_a_faulty_schema_costs_nothing(call, model, schema):
    assert "schema" in await call.refusal("generate_json", prompt="Age?", schema=schema)
    assert not model.requests


async def test_a_schema_cannot_name_an_address_to_fetch(call, model):
    model.script = [{"age": 7}]
    schema = {"type": "object", "properties": {"age": {"$ref": f"{model.origin}/schema"}}}
    assert "which is not in it" in await call.refusal("generate_json", prompt="Age?", schema=schema)


async def test_a_rate_limit_is_left_to_the_engine_with_its_wait(call, model):
    model.script = [Failure(429, retry_after=20)]
    result = await call.result("generate_text", prompt="Hello")
    assert (result.meta[RETRY_AFTER_META], result.meta.get(NEEDS_USER_META), len(model.requests)) == (20, None, 1)


async def test_a_spent_quota_needs_the_user(call, model):
    model.script = [Failure(429, "Limit of 200 requests per day")]
    assert (await call.result("generate_text", prompt="Hello")).meta[NEEDS_USER_META]


@pytest.mark.parametrize(("writer", "words"), [("", "models.writer"), ('{"apiKey": "sk-secret"}', "PAWS_WRITER")])
async def test_with_no_usable_model_the_user_is_told_what_to_set(call, monkeypatch, writer, words):
    monkeypatch.setenv("PAWS_WRITER", writer)
    result = await call.result("generate_text", prompt="Hello")
    assert result.meta[NEEDS_USER_META]
    assert words in result.content[0].text and "sk-secret" not in result.content[0].text


async def test_a_usual_key_is_enough(call, model, monkeypatch):
    monkeypatch.delenv("PAWS_WRITER")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-usual")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", model.origin)
    assert await call("generate_text", prompt="Hello") == "OK"
    assert "sk-usual" in str(model.requests[0].headers)


async def test_pictures_in_the_workspace_are_shown_and_others_refused(call, model, tmp_path, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "private.png"
    for path in (tmp_path / "wide.png", outside):
        Image.new("RGB", (3136, 200), "red").save(path)
    (tmp_path / "notes.png").write_text("words", encoding="utf-8")
    await call("generate_text", prompt="What is it?", images=["wide.png"])
    assert "outside the workspace" in await call.refusal("generate_text", prompt="And this?", images=[str(outside)])
    assert "not a picture" in await call.refusal("generate_text", prompt="And this?", images=["notes.png"])
    (request,) = model.requests
    assert Image.open(io.BytesIO(request.pictures[0])).size == (1568, 100)
