"""The wire, against llama.cpp. The model is too small to say anything about quality."""

import os

import pytest

from paws.runtime.judge import judge
from paws_common.models.completion import ModelError, complete
from paws_common.places import Places
from paws_extensions.llm.server import server
from paws_schemas.config import ModelConfig
from paws_schemas.facts import JudgeQuery
from tests.support.extension_calls import Caller
from tests.support.parts import require


@pytest.fixture
def smol():
    url = require(os.environ.get("PAWS_TEST_LLAMA_URL"), "a llama.cpp server")
    return ModelConfig(model="openai:smol", base_url=url, max_tokens=200)


async def test_an_answer_keeps_to_its_grammar_and_its_tokens_are_counted(smol):
    short, long = [
        await complete(smol, [("user", prompt)], grammar='root ::= "Oban" | "Wick"', temperature=0)
        for prompt in ("Name a town.", "Name a town." + " Please" * 20)
    ]
    assert short.text in ("Oban", "Wick")
    assert long.tokens - short.tokens == pytest.approx(20, abs=2)


async def test_an_answer_that_reaches_the_limit_is_cut_off(smol):
    with pytest.raises(ModelError, match="cut off after 3 tokens"):
        await complete(smol.model_copy(update={"max_tokens": 3}), [("user", "Tell a long story.")], temperature=0)


async def test_generated_json_fits_its_schema(smol, tmp_path, monkeypatch):
    monkeypatch.setenv("PAWS_WRITER", smol.model_dump_json(by_alias=True))
    colour = {"enum": ["red", "blue"]}
    schema = {"type": "object", "properties": {"sky": colour}, "required": ["sky"], "additionalProperties": False}
    value = await Caller(server, tmp_path)("generate_json", prompt="What colour is the sky?", schema=schema)
    assert value in ({"sky": "red"}, {"sky": "blue"})


async def test_the_judge_gets_a_verdict_that_it_can_read(smol, tmp_path):
    query = JudgeQuery("The cat sat on the mat.", "mentions a cat", (), 0.7)
    fact = await judge(query, smol, Places(tmp_path).readable, str)
    assert fact.tokens > 100
    assert fact.value is not None or fact.detail.startswith(("The judge is unsure", "The judge leans")), fact.detail
