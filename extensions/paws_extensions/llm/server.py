"""The `llm` extension."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

from paws_common.models.writing import as_list_record, as_record, check_schema, list_schema
from paws_extensions.kit.serving import Extension, hints
from paws_extensions.llm.writer import write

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
    schema = list_schema(count)
    return Items(**as_list_record(await write(prompt, system, images or (), schema), schema))


@server.tool(annotations=ASKS_A_MODEL)
async def generate_json(
    prompt: str,
    schema: Annotated[dict[str, Any], Field(description="A JSON Schema of type object.")],
    system: System = None,
    images: Images = None,
) -> dict[str, Any]:
    """Have a language model write, extract or classify into a record that fits a JSON Schema. The value is that
    record."""
    check_schema(schema)
    return as_record(await write(prompt, system, images or (), schema), schema)
