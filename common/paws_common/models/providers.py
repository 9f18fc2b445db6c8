"""One request to one provider, through pydantic-ai. Slow to import: only `complete` does so."""

import json
import re
from collections.abc import Awaitable, Callable
from typing import Any

import anyio
from pydantic_ai import exceptions as failures
from pydantic_ai.direct import model_request
from pydantic_ai.messages import (
    BinaryContent,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    TextPart,
    UserPromptPart,
)
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings

from paws_common.models.messages import LONGEST_WAIT_SECONDS, Completion, ModelError, Prompt, split_name
from paws_schemas.config import ModelConfig

ANTHROPIC_MAX_TOKENS = 16_000
"""Anthropic wants a limit with every request."""
_MEDIA_TYPES = {b"\x89PNG": "image/png", b"GIF8": "image/gif", b"RIFF": "image/webp"}
_SPENT = re.compile(r"per[ _-]?day|daily|insufficient_quota|credit balance", re.I)

Close = Callable[[], Awaitable[None]]


async def ask(config: ModelConfig, prompt: Prompt) -> Completion:
    try:
        model, settings, close = await anyio.to_thread.run_sync(_connect, config)
        try:
            with anyio.fail_after(config.timeout_seconds):
                response = await _request(model, settings | _settings(config, prompt), prompt)
        finally:
            with anyio.CancelScope(shield=True):
                await close()
    except Exception as error:  # A server that is not what it claims makes the SDKs raise almost anything.
        raise _explain(config, error) from None
    return _completion(config, response)


def _connect(config: ModelConfig) -> tuple[Model, ModelSettings, Close]:
    provider, name = split_name(config.model)
    if config.base_url or provider == "openai":
        return _connect_openai(config, name)
    if provider == "anthropic":
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        client = AsyncAnthropic(api_key=config.api_key, max_retries=0)
        model = AnthropicModel(name, provider=AnthropicProvider(anthropic_client=client))
        return model, {"max_tokens": ANTHROPIC_MAX_TOKENS}, client.close
    from google.genai import Client
    from google.genai.types import HttpOptions, HttpRetryOptions
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    options = HttpOptions(api_version="v1beta", retry_options=HttpRetryOptions(attempts=1))
    google = Client(vertexai=False, api_key=config.api_key, http_options=options)
    return GoogleModel(name, provider=GoogleProvider(client=google)), {}, google.aio.aclose


def _connect_openai(config: ModelConfig, name: str) -> tuple[Model, ModelSettings, Close]:
    from openai import AsyncOpenAI, Omit
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    # Given no key at all, the SDK would send OPENAI_API_KEY to whatever the address is.
    client = AsyncOpenAI(api_key=config.api_key or "none", base_url=config.base_url, max_retries=0)
    provider = OpenAIProvider(openai_client=client)
    if not config.base_url:
        return OpenAIChatModel(name, provider=provider), {}, client.close
    withheld = ["OpenAI-Organization", "OpenAI-Project", *([] if config.api_key else ["Authorization"])]
    headers: dict[str, Any] = {header: Omit() for header in withheld}
    plain = OpenAIModelProfile(json_schema_transformer=None, openai_chat_supports_max_completion_tokens=False)
    return OpenAIChatModel(name, provider=provider, profile=plain), {"extra_headers": headers}, client.close


def _settings(config: ModelConfig, prompt: Prompt) -> ModelSettings:
    settings: ModelSettings = {"timeout": config.timeout_seconds}
    if config.max_tokens:
        settings["max_tokens"] = config.max_tokens
    # Today's hosted reasoning models refuse a temperature, or are made worse by one.
    if prompt.temperature is not None and config.base_url:
        settings["temperature"] = prompt.temperature
    if prompt.grammar and config.base_url:
        settings["extra_body"] = {"grammar": prompt.grammar}
    return settings


async def _request(model: Model, settings: ModelSettings, prompt: Prompt) -> ModelResponse:
    messages = _messages(prompt)
    if prompt.schema and _has_fixed_fields(prompt.schema):
        output = OutputObjectDefinition(prompt.schema, name="answer")
        enforced = ModelRequestParameters(output_mode="native", output_object=output)
        try:
            return await model_request(model, messages, model_settings=settings, model_request_parameters=enforced)
        except (failures.ModelAPIError, failures.UserError) as error:
            # Not every server can enforce every schema, and the prompt states it too.
            if isinstance(error, failures.ModelHTTPError):
                if error.status_code not in (400, 422) or not re.search("schema|format|grammar", str(error.body), re.I):
                    raise
            elif not isinstance(error, failures.UserError):
                raise
    return await model_request(model, messages, model_settings=settings)


def _has_fixed_fields(schema: Any) -> bool:
    """Providers that enforce a schema allow no field but those listed, and would leave a free-form object empty."""
    if isinstance(schema, dict):
        return (schema.get("type") != "object" or bool(schema.get("properties"))) and _has_fixed_fields(
            list(schema.values())
        )
    return not isinstance(schema, list) or all(map(_has_fixed_fields, schema))


def _messages(prompt: Prompt) -> list[ModelMessage]:
    system = [text for role, text in prompt.turns if role == "system"]
    if prompt.schema is not None:
        system.append(f"Answer with JSON alone, fitting this schema: {json.dumps(prompt.schema, ensure_ascii=False)}")
    messages: list[ModelMessage] = [ModelRequest([SystemPromptPart("\n\n".join(system))])] if system else []
    spoken = [(role, text) for role, text in prompt.turns if role != "system"]
    for number, (role, text) in enumerate(spoken, 1):
        # Text from a file or a tool may hold half a surrogate pair, which cannot be sent.
        text = text.encode("utf-8", "replace").decode("utf-8")
        if role == "assistant":
            messages.append(ModelResponse([TextPart(text)]))
        elif prompt.pictures and number == len(spoken):
            shown = [
                BinaryContent(data, media_type=_MEDIA_TYPES.get(data[:4], "image/jpeg")) for data in prompt.pictures
            ]
            messages.append(ModelRequest([UserPromptPart([*shown, text])]))
        else:
            messages.append(ModelRequest([UserPromptPart(text)]))
    return messages


def _completion(config: ModelConfig, response: ModelResponse) -> Completion:
    tokens = response.usage.input_tokens + response.usage.output_tokens
    text = (response.text or "").strip()
    if response.finish_reason == "length":
        message = f"The answer of {config.model} was cut off after {response.usage.output_tokens} tokens."
        raise ModelError("model_cut_off", message, "Ask for less, or raise the model's maxTokens.", tokens=tokens)
    if response.finish_reason == "content_filter":
        details = response.provider_details or {}
        reason = _scrub(config, str(details.get("refusal") or details.get("finish_reason") or "no reason given"))
        message = f"{config.model} refused to answer: {reason}."
        raise ModelError("model_refused", message, "Word the request differently.", tokens=tokens)
    if not text or response.finish_reason == "error":
        raise ModelError("model_empty", f"{config.model} gave no answer.", "Try again.", tokens=tokens)
    return Completion(text, tokens)


def _explain(config: ModelConfig, error: Exception) -> ModelError:
    name = config.model
    words = _scrub(config, _providers_words(error))
    status = error.status_code if isinstance(error, failures.ModelHTTPError) else 0
    wait = error.retry_after if isinstance(error, failures.ModelAPIError) else None

    def for_the_user(code: str, what: str, hint: str) -> ModelError:
        return ModelError(code, f"{name} {what}: {words}.", hint, needs_user=True, retry_after=wait)

    if isinstance(error, TimeoutError | failures.ModelTimeoutError):
        message = f"{name} did not answer within {config.timeout_seconds:g} seconds."
        return ModelError("model_timeout", message, "Raise the model's timeoutSeconds if it is just slow.")
    if (
        isinstance(error, failures.ModelQuotaExceededError)
        or (status in (400, 429) and _SPENT.search(words))
        or (status == 429 and (wait or 0) > LONGEST_WAIT_SECONDS)
    ):
        return for_the_user("model_quota", "has no quota or credit left", "Add credit or wait, then try again.")
    if isinstance(error, failures.ModelAuthenticationError) or status in (401, 403):
        return for_the_user("model_key_refused", "did not accept the key", "Check the model's key.")
    if status == 404:
        return for_the_user("model_not_found", "was not found", "Check its name, and that any baseUrl ends in /v1.")
    if status == 429:
        return ModelError("model_busy", f"{name} is rate-limited: {words}.", retry_after=wait, passing=True)
    if isinstance(error, failures.ModelConnectionError):
        hint = "Check that its server is running at the baseUrl." if config.base_url else "Check the network."
        return ModelError("model_unreachable", f"{name} could not be reached: {words}.", hint, passing=True)
    if isinstance(error, failures.ContentFilterError):
        return ModelError("model_refused", f"{name} refused to answer: {words}.", "Word the request differently.")
    if status:
        passing = status >= 500 or status in (408, 409)
        return ModelError("model_failed", f"{name} answered {status}: {words}.", retry_after=wait, passing=passing)
    return ModelError("model_failed", f"{name} gave no usable answer: {words}.")


def _providers_words(error: Exception) -> str:
    body = getattr(error, "body", None)
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return str(body or error) or type(error).__name__


def _scrub(config: ModelConfig, words: str) -> str:
    # Before it is shortened, or half a key could be left.
    hidden = words.replace(config.api_key, "[key]") if config.api_key else words
    return " ".join(hidden.split())[:500].rstrip(".")
