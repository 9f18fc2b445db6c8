import subprocess
import sys

import pytest

from paws_common.models.completion import DEFAULT_MODELS, choose_model
from paws_schemas.config import Models
from paws_schemas.errors import ConfigError


def choose(block, role="planner", **variables):
    return choose_model(Models.model_validate(block), role, variables.get)


@pytest.mark.parametrize(
    ("variable", "provider"),
    [
        ("ANTHROPIC_API_KEY", "anthropic"),
        ("OPENAI_API_KEY", "openai"),
        ("GEMINI_API_KEY", "google"),
        ("GOOGLE_API_KEY", "google"),
    ],
)
def test_a_usual_key_is_enough(variable, provider):
    chosen = choose({}, "judge", **{variable: "secret\n"})
    assert (chosen.model, chosen.api_key) == (f"{provider}:{DEFAULT_MODELS[provider]}", "secret")


def test_the_default_models_are_known_to_the_library():
    from pydantic_ai.models import known_model_names

    assert {f"{provider}:{name}" for provider, name in DEFAULT_MODELS.items()} <= set(known_model_names())


def test_no_key_and_no_block_means_no_model():
    assert choose({}, OPENAI_API_KEY=" ") is None


def test_a_key_in_the_environment_is_not_spent_once_a_block_says_otherwise():
    assert choose({"planner": None}, OPENAI_API_KEY="secret") is None
    assert choose({"judge": {"model": "openai:a"}}, OPENAI_API_KEY="secret") is None


def test_a_missing_role_falls_back_to_the_planner():
    block = {"planner": {"model": "anthropic:a", "apiKey": "${MINE}"}, "judge": {"model": "gemini:b"}}
    keys = {"MINE": "one", "ANTHROPIC_API_KEY": "unused", "GEMINI_API_KEY": "two"}
    assert [choose(block, role, **keys).api_key for role in ("planner", "writer", "judge")] == ["one", "one", "two"]


def test_an_address_does_not_get_the_usual_key():
    block = {"planner": {"model": "openai:a", "baseUrl": "http://127.0.0.1:${PORT}/v1"}}
    chosen = choose(block, OPENAI_API_KEY="secret", PORT="8080")
    assert (chosen.base_url, chosen.api_key) == ("http://127.0.0.1:8080/v1", None)


@pytest.mark.parametrize(
    ("planner", "words"),
    [
        ({"model": "anthropic:a"}, "needs ANTHROPIC_API_KEY"),
        ({"model": "openai:a", "apiKey": "${ABSENT}"}, "needs ABSENT"),
        ({"model": "ollama:llama3"}, "baseUrl"),
        ({"model": "gpt"}, "openai:NAME"),
        ({"model": "a", "baseUrl": "localhost:8080"}, "not a web address"),
        ({"model": "a", "baseUrl": "http://localhost:port"}, "not a web address"),
        ({"model": "openai:a", "apiKey": "sk-“quoted”"}, "stray character"),
    ],
)
def test_an_unusable_model_says_what_to_change(planner, words):
    with pytest.raises(ConfigError, match=words):
        choose({"planner": planner})


def test_importing_the_layer_loads_no_sdk():
    code = "import sys, paws_common.models.completion; print({'pydantic_ai', 'openai', 'mcp'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
