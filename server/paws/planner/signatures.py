"""A tool's schemas on one line."""

import json
import re
from typing import Any

from paws.planner.ranking import Tool
from paws.planner.shapes import Shape, forms_of
from paws_aol.checker.findings import clip
from paws_aol.checker.schemas import Json, Schema, choices_of, needed_of, properties_of, types_of

TYPE_WORDS = {"string": "text", "integer": "int", "number": "number", "boolean": "bool"}
DEEPEST_SHOWN = 3
MOST_FIELDS = 12
MOST_CHOICES = 10
MOST_TERSE = 6
LONGEST_NAME = 80
LONGEST_TYPE = 300
LONGEST_SHAPE = 500
LONGEST_DEFAULT = 24
LONGEST_TERSE_PURPOSE = 70


def signature(tool: Tool) -> str:
    """`git.git_log(repo_path: text, max_count?: int = 10) -> {commits: [text]}`"""
    schema = Schema(tool.spec.input_schema)
    arguments = [
        f"{_name(name)}{'' if required else '?'}: {clip(_type(schema, part, 1), LONGEST_TYPE)}{_default(part)}"
        for name, part, required in _arguments(schema, MOST_FIELDS)
    ]
    line = f"{clip(tool.name, 2 * LONGEST_NAME)}({', '.join(arguments)})"
    declared = ""
    if tool.spec.output_schema is not None:
        output = Schema(tool.spec.output_schema)
        declared = clip("|".join(_type(output, part, 0) for part in output.step_value()), LONGEST_TYPE)
        line += f" -> {declared}"
    # A schema that names its fields says more than the replies so far can.
    if tool.spec.seen and "{" not in declared and (seen := show_shape(tool.spec.seen)) != declared:
        line += f" seen -> {seen}"
    return line


def show_shape(shape: Shape) -> str:
    """`[{id, due?: text|nothing, hours: number}]|text`"""
    return clip(_shape(shape), LONGEST_SHAPE)


def _shape(shape: Shape) -> str:
    return "|".join(map(_form, forms_of(shape))) or "any"


def _form(form: Shape) -> str:
    if "contentSchema" in form:
        held = form["contentSchema"]
        kind = "list" if any(each["type"] == "array" for each in forms_of(held)) else "record"
        return f"text (READ AS {kind} gives {_shape(held)})"
    if form["type"] == "array":
        return f"[{_shape(form['items'])}]" if form["items"] else "[]"
    if form["type"] != "object":
        return TYPE_WORDS.get(form["type"], "nothing")
    fields = [
        f"{_name(name)}{'' if name in form['required'] else '?'}: {_shape(part)}".removesuffix(": text")
        for name, part in form.get("properties", {}).items()
    ]
    if "additionalProperties" in form:
        fields.append(f"<key>: {_shape(form['additionalProperties'])}" if form["additionalProperties"] else "…")
    return "{" + ", ".join(fields) + "}" if "properties" in form else "record"


def terse_signature(tool: Tool) -> str:
    """`git.git_log(repo_path, max_count?: int) -> {commits}: Shows the commit logs`"""
    schema = Schema(tool.spec.input_schema)
    arguments = [
        _name(name) + ("" if required else "?") + _terse_type(schema, part)
        for name, part, required in _arguments(schema, MOST_TERSE)
    ]
    output = Schema(tool.spec.output_schema or {})
    plains = [plain for part in output.step_value() for plain in output.alternatives(part)]
    fields = list(dict.fromkeys(_name(name) for plain in plains for name in properties_of(plain)))
    line = f"{clip(tool.name, 2 * LONGEST_NAME)}({', '.join(arguments)})"
    if fields:
        line += f" -> {{{', '.join(fields[:MOST_TERSE])}}}"
    elif any("array" in types_of(plain) for plain in plains):
        line += " -> list"
    purpose = clip(first_sentence(tool.spec.description).rstrip("."), LONGEST_TERSE_PURPOSE)
    return f"{line}: {purpose}" if purpose else line


def first_sentence(description: str) -> str:
    return re.split(r"(?<=[.!?])\s+(?![a-z])|\n\s*\n", description.strip(), maxsplit=1)[0]


def _terse_type(schema: Schema, part: Any) -> str:
    choices = [choice for plain in schema.alternatives(part) for choice in choices_of(plain) if choice is not None]
    kind = "|".join(map(str, choices[:MOST_TERSE])) or _type(schema, part, DEEPEST_SHOWN)
    return "" if kind in ("text", "any") else f": {clip(kind, LONGEST_NAME)}"


def argument_notes(tool: Tool) -> dict[str, str]:
    """What the schema says about each argument."""
    return {
        _name(name): part["description"]
        for name, part, _ in _arguments(Schema(tool.spec.input_schema), MOST_FIELDS)
        if isinstance(part, dict) and isinstance(part.get("description"), str)
    }


def _arguments(schema: Schema, most: int) -> list[tuple[str, Any, bool]]:
    """Name, schema and whether it is required: all that are, then others up to `most` in all."""
    plains = schema.alternatives(schema.root)
    parts = {name: part for plain in plains for name, part in properties_of(plain).items()}
    required = [name for name in parts if all(name in needed_of(plain) for plain in plains)]
    optional = [name for name in parts if name not in required][: max(most - len(required), 0)]
    return [(name, parts[name], name in required) for name in required + optional]


def _type(schema: Schema, part: Any, depth: int) -> str:
    words: list[str] = []
    for plain in schema.alternatives(part):
        choices = [_literal(choice) for choice in choices_of(plain) if choice is not None]
        if choices:
            words += choices[:MOST_CHOICES] + ["…"] * (len(choices) > MOST_CHOICES)
        else:
            words += [_plain_type(schema, plain, name, depth) for name in types_of(plain) or ["any"] if name != "null"]
        if len(words) > MOST_CHOICES:
            break
    return "|".join(dict.fromkeys(words)) or "nothing"


def _plain_type(schema: Schema, plain: Json, name: str, depth: int) -> str:
    if name == "array":
        return f"[{_type(schema, plain.get('items'), depth + 1)}]" if depth < DEEPEST_SHOWN else "list"
    if name != "object":
        return TYPE_WORDS.get(name, "any")
    properties = properties_of(plain)
    if not properties or depth >= DEEPEST_SHOWN:
        return "record"
    fields = [_field(schema, key, properties[key], depth) for key in list(properties)[:MOST_FIELDS]]
    return "{" + ", ".join(fields + ["…"] * (len(properties) > MOST_FIELDS)) + "}"


def _field(schema: Schema, name: str, part: Any, depth: int) -> str:
    kind = _type(schema, part, depth + 1)
    return _name(name) if kind in ("text", "any") else f"{_name(name)}: {kind}"


def _default(part: Any) -> str:
    default = part.get("default") if isinstance(part, dict) else None
    written = _literal(default)
    return "" if default in (None, "", [], {}) or len(written) > LONGEST_DEFAULT else f" = {written}"


def _literal(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _name(name: str) -> str:
    return name if name.isidentifier() and len(name) <= LONGEST_NAME else _literal(clip(name, LONGEST_NAME))
