"""The `llm` extension."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

from paws_common.models.completion import read_json
from paws_extensions.kit.serving import Extension, hints
from paws_extensions.llm.writer import write
from paws_schemas.errors import PawsError, UsageError

server = Extension("llm", "Has the configured writer model write text, lists and JSON.")

ASKS_A_MODEL = hints(read_only=True, open_world=True)
System = Annotated[str | None, Field(description="Standing instructions, such as a voice or a role.")]
Images = Annotated[list[str] | None, Field(max_length=20, description="Picture files for the model to look at.")]


class Items(BaseModel):
    items: list[str]


@server.tool(annotations=ASKS_A_MODEL)
async def generate_text(prompt: str, system: System = None, images: Images = None) -> str:
    """Write, summarise, translate or answer with a language model, or describe pictures. The value is the text."""
    return await write(prompt, system, images or ())


@server.tool(annotations=ASKS_A_MODEL)
async def generate_list(
    prompt: str, count: Annotated[int, Field(ge=1, le=1000)], system: System = None, images: Images = None
) -> Items:
    """Have a language model write a list of `count` texts, such as scenes, pages or ideas."""
    items = {"type": "array", "items": {"type": "string"}, "minItems": count, "maxItems": count}
    schema = {"type": "object", "properties": {"items": items}, "required": ["items"], "additionalProperties": False}
    value = _parsed(await write(prompt, system, images or (), schema))
    value = {"items": value} if isinstance(value, list) else value
    written = value.get("items") if isinstance(value, dict) else None
    if isinstance(written, list) and len(written) != count:
        raise PawsError("wrong_count", f"The model wrote {len(written)} items, not {count}.", "Try again.")
    return Items(items=_fitting(value, schema)["items"])


@server.tool(annotations=ASKS_A_MODEL)
async def generate_json(
    prompt: str,
    schema: Annotated[dict[str, Any], Field(description="A JSON Schema of type object.")],
    system: System = None,
    images: Images = None,
) -> dict[str, Any]:
    """Have a language model write, extract or classify into a record that fits a JSON Schema. The value is that
    record."""
    _check_schema(schema)
    return _fitting(_parsed(await write(prompt, system, images or (), schema)), schema)


def _check_schema(schema: dict[str, Any]) -> None:
    from jsonschema import SchemaError
    from jsonschema.validators import validator_for

    try:
        validator_for(schema).check_schema(schema)
    except SchemaError as error:
        raise UsageError("schema_invalid", f"The schema is faulty at {error.json_path}: {error.message}.") from None
    if schema.get("type", "object") != "object":
        hint = 'Wrap it: {"type": "object", "properties": {"items": ...}, "required": ["items"]}.'
        raise UsageError("schema_invalid", "The schema must describe an object.", hint)


def _parsed(text: str) -> Any:
    try:
        return read_json(text)
    except ValueError as error:
        raise PawsError("not_json", f"The model's answer is not JSON ({error}). It begins {text[:120]!r}.") from None


def _fitting(value: Any, schema: dict[str, Any]) -> dict[str, Any]:
    from jsonschema.exceptions import best_match
    from jsonschema.validators import validator_for
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    if not isinstance(value, dict):
        raise PawsError("breaks_schema", "The model's answer breaks the schema: it is not an object.")
    try:
        # With a registry of its own, the validator fetches no address that the schema names.
        fault = best_match(validator_for(schema)(schema, registry=Registry()).iter_errors(value))
    except Unresolvable as error:
        raise UsageError("schema_invalid", f"The schema refers to {error.ref}, which is not in it.") from None
    if fault:
        message = f"The model's answer breaks the schema at {fault.json_path}: {fault.message[:300]}."
        raise PawsError("breaks_schema", message)
    return value
