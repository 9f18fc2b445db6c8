"""Tools that do not exist. A model that meets each only once must copy names from its prompt, not recall them."""

from random import Random
from typing import Any

from paws.planner.ranking import Tool
from paws.training.synthesis import words
from paws_schemas.catalog import ToolSpec

SCHEMAS: dict[str, dict[str, Any]] = {
    "integer": {"type": "integer"},
    "number": {"type": "number"},
    "flag": {"type": "boolean"},
    "list": {"type": "array", "items": {"type": "string"}},
}
KIND_OF_FIELD = {name: kind for kind, names in words.FIELDS.items() for name in names}
DESCRIPTIONS = (
    "{verb} the {thing}.",
    "{verb} a {thing}.",
    "{verb} the {thing} for a given {field}.",
    "{verb} a {thing} by its {field}.",
    "{verb} the {thing} based on the {field}.",
    "{verb} {thing}",
)


def invent_tools(random: Random, nouns: list[str], count: int) -> list[Tool]:
    """Tools that share some nouns and fields, so that they are easy to confuse and can be chained."""
    extensions = random.sample(words.EXTENSIONS, random.choice([1, 1, 2, 3]))
    topics = random.sample(nouns, max(1, count - 1))
    common_fields = random.sample(list(KIND_OF_FIELD), 4)
    style = random.choice(["_", "_", "_", "_", "-", "camel"])
    tools: dict[str, Tool] = {}
    while len(tools) < count:
        spec = _invent(random, random.choice(topics), common_fields, style)
        tools[spec.name] = Tool(random.choice(extensions), spec)
    return list(tools.values())


def _invent(random: Random, noun: str, common_fields: list[str], style: str) -> ToolSpec:
    verbs = random.choice(words.VERBS + words.READING_VERBS[:4] * 2)
    verb = random.choice([verb for verb in verbs if " " not in verb][:2])
    thing = random.choice(
        [[noun], [noun], [random.choice(words.QUALIFIERS), noun], [noun, random.choice(words.ASPECTS)]]
    )
    parts = [*thing, verb] if random.random() < 0.1 else [verb, *thing]
    name = parts[0] + "".join(map(str.title, parts[1:])) if style == "camel" else style.join(parts)

    arguments = _fields(random, noun, common_fields, random.choice([0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4]))
    optional = random.choice([0, 0, 1, 1, 2]) if len(arguments) > 1 else 0
    outputs = _fields(random, noun, common_fields, random.choice([0, 1, 1, 2, 2, 3]))
    description = random.choice(DESCRIPTIONS).format(
        verb=random.choice([verb, *verbs]).capitalize(),
        thing=" ".join(thing),
        field=" ".join(words.words_of(next(iter(arguments), "name"))),
    )
    reads = verbs in words.READING_VERBS
    return ToolSpec(
        name=name,
        description=description,
        input_schema={
            "type": "object",
            "properties": arguments,
            "required": list(arguments)[: len(arguments) - optional],
        },
        output_schema={"type": "object", "properties": outputs, "required": list(outputs)} if outputs else None,
        read_only=reads,
        repeatable=reads,
        destructive=verbs is words.REMOVING_VERBS,
    )


def _fields(random: Random, noun: str, common_fields: list[str], count: int) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    while len(fields) < count:
        name = random.choice(common_fields if random.random() < 0.35 else list(KIND_OF_FIELD))
        schema = SCHEMAS.get(KIND_OF_FIELD[name], {"type": "string"})
        if name.isalpha() and name not in common_fields and random.random() < 0.25:
            name = f"{random.choice([noun, random.choice(words.QUALIFIERS)])}_{name}"
        fields[name] = schema
    return fields
