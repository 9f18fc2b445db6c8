"""Asks the writer model once, on behalf of the call being served."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import anyio
from pydantic import ValidationError

from paws_common.media.views import as_jpeg, views
from paws_common.models.completion import KEY_VARIABLES, WRITER_ENV, ModelError, choose_model, complete
from paws_common.models.writing import check_picture, check_prompt
from paws_common.places import config_file
from paws_extensions.kit.serving import ServiceError, count_tokens, places
from paws_schemas.config import ModelConfig, Models
from paws_schemas.errors import ConfigError

PICTURE_SIDE = 1568
VIEWS_OF_ONE_FILE = 6


async def write(prompt: str, system: str | None, images: Sequence[str], schema: dict[str, Any] | None = None) -> str:
    check_prompt(prompt)
    model = _writer()
    pictures = await anyio.to_thread.run_sync(_pictures, [places().existing_file(image) for image in images])
    turns = [*([("system", system)] if system else []), ("user", prompt)]
    try:
        # The engine retries a read-only call, and waits as long as the failure asks.
        answer = await complete(model, turns, pictures=pictures, schema=schema, attempts=1)
    except ModelError as error:
        count_tokens(error.tokens)
        raise ServiceError(
            error.code, error.message, error.hint, retry_after=error.retry_after, needs_user=error.needs_user
        ) from None
    count_tokens(answer.tokens)
    return answer.text


def _writer() -> ModelConfig:
    given = os.environ.get(WRITER_ENV)
    try:
        models = Models(writer=ModelConfig.model_validate_json(given)) if given else Models()
        model = choose_model(models, "writer", os.environ.get)
    except ValidationError:
        # Pydantic's own words would quote the key.
        message = f"{WRITER_ENV} does not describe a model."
        raise ServiceError(
            "writer_invalid", message, 'Write it as {"model": "openai:NAME"}.', needs_user=True
        ) from None
    except ConfigError as error:
        raise ServiceError(error.code, error.message, error.hint, needs_user=True) from None
    if model is None:
        keys = ", ".join(names[0] for names in KEY_VARIABLES.values())
        hint = f"Add models.writer to {config_file()}, or set one of {keys}."
        raise ServiceError("no_model", "The llm extension has no model.", hint, needs_user=True)
    return model


def _pictures(paths: Sequence[Path]) -> list[bytes]:
    pictures = []
    for path in paths:
        info = check_picture(path)
        pictures += [as_jpeg(view.picture) for view in views(path, info, count=VIEWS_OF_ONE_FILE, side=PICTURE_SIDE)]
    return pictures
