"""The real SDKs, on the wire to a loopback stand-in."""

import json
import threading
import traceback

import anyio
import pytest

from paws_common.models import completion as models
from paws_common.models.completion import DEFAULT_MODELS, ModelError, complete
from paws_schemas.config import ModelConfig
from tests.support.model_stand_in import TOKENS, Failure, ModelStandIn, Reply

KEY = "sk-test-0123456789abcdef"
HELLO = [("user", "Hello")]
SCHEMA = {"type": "object", "properties": {"town": {"type": "string"}}, "required": ["town"]}


@pytest.fixture(params=["anthropic", "openai", "google", "compatible"])
def config(request, model, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", model.origin)
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", model.origin)
    if request.param == "compatible":
        return model.config.model_copy(update={"api_key": KEY})
    return ModelConfig(model=f"{request.param}:{DEFAULT_MODELS[request.param]}", api_key=KEY)


@pytest.fixture
def pauses(monkeypatch):
    taken = []

    class Clock:
        to_thread = anyio.to_thread

        @staticmethod
        async def sleep(seconds):
            taken.append(seconds)

    monkeypatch.setattr(models, "anyio", Clock)
    return taken


async def failure_of(config, **options):
    with pytest.raises(ModelError) as caught:
        await complete(config, HELLO, **options)
    return caught.value


@pytest.mark.filterwarnings("error::UserWarning")
async def test_turns_pictures_and_key_arrive_and_tokens_are_counted(model, config):
    model.script = ["Zoë's harbour"]
    turns = [("system", "Be brief."), ("user", "One"), ("assistant", "Two"), ("user", "夜")]
    picture = b"\xff\xd8\xff\xe0 picture"
    answer = await complete(config, turns, pictures=[picture], temperature=0)
    assert (answer.text, answer.tokens) == ("Zoë's harbour", TOKENS)
    (request,) = model.requests
    assert request.turns == turns
    assert request.pictures == [picture]
    assert any(KEY in value for value in request.headers.values())


@pytest.mark.filterwarnings("error::UserWarning")
async def test_a_schema_is_both_stated_and_enforced(model, config):
    await complete(config, HELLO, schema=SCHEMA)
    (request,) = model.requests
    assert '"town"' in request.text
    options = {name: value for name, value in request.body.items() if name.lower().endswith(("config", "format"))}
    assert '"town"' in json.dumps(options)


async def test_a_server_that_cannot_enforce_a_schema_is_asked_in_words(model):
    model.script = [Failure(400, "response_format is not supported"), {"town": "Oban"}]
    assert "Oban" in (await complete(model.config, HELLO, schema=SCHEMA)).text
    assert "response_format" not in model.requests[1].body


async def test_only_this_layer_retries(model, config, pauses):
    model.script = [Failure(503)]
    error = await failure_of(config)
    assert (len(model.requests), pauses, error.needs_user) == (4, [1, 2, 4], False)


async def test_a_limit_for_the_minute_waits_the_stated_time(model, config, pauses):
    model.script = [Failure(429, "Too many requests per minute", retry_after=37), "Done"]
    assert (await complete(config, HELLO)).text == "Done"
    assert pauses == [37]


@pytest.mark.parametrize(
    ("failure", "code"),
    [
        (Failure(429, "Rate limit reached on requests per day (RPD)", retry_after=20), "model_quota"),
        (Failure(429, "Slow down", retry_after=7200), "model_quota"),
        (Failure(400, "Your credit balance is too low"), "model_quota"),
        (Failure(402, "Payment required"), "model_quota"),
        (Failure(401, f"Incorrect API key provided: {KEY}"), "model_key_refused"),
        (Failure(404, "No such model"), "model_not_found"),
    ],
)
async def test_what_waiting_cannot_mend_goes_to_the_user_without_the_key(model, config, pauses, failure, code):
    model.script = [failure]
    error = await failure_of(config)
    assert (error.code, error.needs_user, len(model.requests), pauses) == (code, True, 1, [])
    assert failure.message.replace(KEY, "[key]") in str(error)
    assert KEY not in "".join(traceback.format_exception(error))


@pytest.mark.parametrize("config", ["google"], indirect=True)
async def test_gemini_names_its_wait_and_its_daily_quota_in_the_body(model, config, pauses):
    def exhausted(quota):
        details = [
            {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": quota}]},
            {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "12s"},
        ]
        error = {"code": 429, "status": "RESOURCE_EXHAUSTED", "message": "Over quota", "details": details}
        return Failure(429, body={"error": error})

    model.script = [exhausted("GenerateRequestsPerMinutePerProject"), exhausted("GenerateRequestsPerDayPerProject")]
    assert (await failure_of(config)).needs_user
    assert pauses == [12]


@pytest.mark.parametrize(
    ("reply", "code"),
    [(Reply("Once upon", "length"), "model_cut_off"), (Reply("No", "refusal"), "model_refused"), (" ", "model_empty")],
)
async def test_an_incomplete_answer_is_an_error_that_still_counts_its_tokens(model, config, reply, code):
    model.script = [reply]
    error = await failure_of(config)
    assert (error.code, error.tokens, len(model.requests)) == (code, TOKENS, 1)


@pytest.mark.parametrize("body", ["<html>Welcome</html>", {"unrelated": True}])
async def test_a_server_that_is_no_model_gives_a_plain_error(model, config, body):
    model.script = [Failure(200, body=body)]
    assert config.model in str(await failure_of(config, attempts=1))


async def test_an_address_is_sent_no_key_that_it_was_not_given(model, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, KEY)
    await complete(model.config, HELLO)
    assert "authorization" not in model.requests[0].headers
    assert KEY not in str(model.requests[0])


async def test_an_address_gets_the_grammar_the_temperature_and_the_limit(model):
    config = model.config.model_copy(update={"model": "llama3:8b", "max_tokens": 9})
    await complete(config, [("user", "Half a pair: \ud83d")], grammar='root ::= "a"', temperature=0)
    wanted = {"model": "llama3:8b", "grammar": 'root ::= "a"', "temperature": 0, "max_tokens": 9}
    assert wanted.items() <= model.requests[0].body.items()


async def test_a_silent_model_times_out_and_is_not_asked_again(model):
    model.script = [Reply("Late", hold=threading.Event())]
    error = await failure_of(model.config.model_copy(update={"timeout_seconds": 0.3}))
    assert error.code == "model_timeout"
    assert len(model.requests) <= 1


async def test_a_server_that_has_stopped_is_named_as_unreachable(pauses):
    with ModelStandIn() as stopped:
        pass
    error = await failure_of(stopped.config)
    assert error.code == "model_unreachable"
    assert "server is running" in error.hint
