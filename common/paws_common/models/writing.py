"""What the `llm` tools ask for, and whether an answer will do. The same whoever writes it: a model or the caller."""

from pathlib import Path
from typing import Any

from paws_common.media.measures import MediaInfo, measure
from paws_common.media.views import is_visible
from paws_common.models.completion import read_json
from paws_common.text import truncate
from paws_schemas.errors import PawsError, UsageError

Schema = dict[str, Any]


def check_prompt(prompt: str) -> None:
    if not prompt.strip():
        raise UsageError("prompt_empty", "The prompt is empty.", "Say what should be written.")


def check_picture(path: Path) -> MediaInfo:
    if not is_visible(info := measure(path)):
        message = f"{path.name} is {info.format}, not a picture, a video or a PDF."
        raise UsageError("not_a_picture", message, "Put text in the prompt itself.")
    return info


def check_schema(schema: Schema) -> None:
    from jsonschema import SchemaError
    from jsonschema.validators import validator_for

    try:
        validator_for(schema).check_schema(schema)
    except SchemaError as error:
        raise UsageError("schema_invalid", f"The schema is faulty at {error.json_path}: {error.message}.") from None
    if schema.get("type", "object") != "object":
        hint = 'Wrap it: {"type": "object", "properties": {"items": ...}, "required": ["items"]}.'
        raise UsageError("schema_invalid", "The schema must describe an object.", hint)


def list_schema(count: int) -> Schema:
    items = {"type": "array", "items": {"type": "string"}, "minItems": count, "maxItems": count}
    return {"type": "object", "properties": {"items": items}, "required": ["items"], "additionalProperties": False}


def as_list_record(answer: Any, schema: Schema) -> dict[str, Any]:
    """For a `list_schema`. A bare list will do."""
    value, count = _parsed(answer), schema["properties"]["items"]["minItems"]
    value = {"items": value} if isinstance(value, list) else value
    written = value.get("items") if isinstance(value, dict) else None
    if isinstance(written, list) and len(written) != count:
        raise PawsError("wrong_count", f"The model wrote {len(written)} items, not {count}.", "Try again.")
    return as_record(value, schema)


def as_record(answer: Any, schema: Schema) -> dict[str, Any]:
    """The answer, or the JSON in its text, if that fits the schema."""
    if not isinstance(value := _parsed(answer), dict):
        raise PawsError("breaks_schema", "The model's answer breaks the schema: it is not an object.")
    if fault := schema_fault(value, schema):
        raise PawsError("breaks_schema", f"The model's answer breaks the schema at {fault}.")
    return value


def schema_fault(value: Any, schema: Schema) -> str:
    """Where and how a value breaks a schema. Empty if it fits."""
    from jsonschema.exceptions import best_match
    from jsonschema.validators import validator_for
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    try:
        # With a registry of its own, the validator fetches no address that the schema names.
        fault = best_match(validator_for(schema)(schema, registry=Registry()).iter_errors(value))
    except Unresolvable as error:
        raise UsageError("schema_invalid", f"The schema refers to {error.ref}, which is not in it.") from None
    return f"{fault.json_path}: {truncate(fault.message, 300, keep_end=True)}" if fault else ""


def _parsed(answer: Any) -> Any:
    try:
        return read_json(answer) if isinstance(answer, str) else answer
    except ValueError as error:
        raise PawsError("not_json", f"The model's answer is not JSON ({error}). It begins {answer[:120]!r}.") from None
