"""Everything that a program may depend on, one fact a line. `make surface` records it in surface.txt."""

import inspect
from pathlib import Path

import typer

RECORD = Path(__file__).with_name("surface.txt")


def surface():
    return sorted({*_mcp_tools(), *_commands(), *_python(), *_models(), *_events(), *_extension_tools()})


def _schema(name, schema):
    """An argument's being optional is a fact, so making it required removes one."""
    yield name
    for field, part in schema.get("properties", {}).items():
        yield f"{name} {field}"
        if field not in schema.get("required", ()):
            yield f"{name} {field} is optional"
        for option in [part, *part.get("anyOf", ())]:
            kinds = option.get("type", [])
            yield from (f"{name} {field} takes {kind}" for kind in ([kinds] if isinstance(kinds, str) else kinds))
            yield from (f"{name} {field} takes {value!r}" for value in option.get("enum", ()))
    yield f"{name} requires: {', '.join(sorted(schema.get('required', ()))) or 'nothing'}"


def _mcp_tools():
    from paws.fronts.mcp.tools import TOOLS

    for tool in TOOLS:
        yield from _schema(f"mcp {tool.name}", tool.input_schema)


def _commands():
    from paws.fronts.cli.main import app

    def walk(name, command):
        yield name
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        for position, argument in enumerate(arguments, 1):
            yield f"{name} argument {position} is {'required' if argument.required else 'optional'}"
        for option in (each for each in command.params if each not in arguments):
            yield from (f"{name} {flag}" for flag in (*option.opts, *option.secondary_opts))
        for word, inner in getattr(command, "commands", {}).items():
            yield from walk(f"{name} {word}", inner)

    yield from walk("command paws", typer.main.get_command(app))


def _python():
    import paws

    for name in paws.__all__:
        yield f"python paws.{name}"
        if callable(function := getattr(paws, name)):
            for position, parameter in enumerate(inspect.signature(function).parameters.values(), 1):
                place = "by name" if parameter.kind is parameter.KEYWORD_ONLY else f"at {position}"
                need = "required" if parameter.default is parameter.empty else "optional"
                yield f"python paws.{name} {parameter.name} {place} {need}"


def _fields(name, schema):
    for title, part in {"": schema, **schema.get("$defs", {})}.items():
        yield from (f"{name} {title or 'itself'} has {field}" for field in part.get("properties", {}))


def _models():
    from paws_schemas.__main__ import MODELS

    for name, model in MODELS.items():
        yield from _fields(f"json {name}", model.model_json_schema())


def _events():
    from paws_schemas.events import EventType

    yield from (f"event {each}" for each in EventType)


def _extension_tools():
    import asyncio
    from importlib import import_module

    from paws.client.bundled import BUNDLED

    for name in BUNDLED:
        for tool in asyncio.run(import_module(f"paws_extensions.{name}.server").server.list_tools()):
            yield from _schema(f"tool {name}.{tool.name}", tool.input_schema)
            yield from _fields(f"tool {name}.{tool.name} gives", tool.output_schema or {})


if __name__ == "__main__":
    earlier = RECORD.read_text(encoding="utf-8").splitlines() if RECORD.exists() else []
    RECORD.write_text("\n".join(sorted({*earlier, *surface()})) + "\n", encoding="utf-8", newline="\n")
