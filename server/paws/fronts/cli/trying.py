"""The command `try`."""

import json
from typing import Annotated

import typer

from paws.fronts.cli.shared import AsJson, show, show_json, with_service


def try_tool(
    tool: Annotated[str, typer.Argument(metavar="TOOL", help="As a plan writes it: EXTENSION.TOOL.")],
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="[ARGUMENTS]", help="One JSON object, or NAME=VALUE for each.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make one read-only call, and show its reply and the reply's shape."""
    from paws.service import trying

    given = _read_arguments(arguments or [])
    trial = with_service(lambda service: trying.try_tool(service, tool, given))
    value = trial.value if isinstance(trial.value, str) else json.dumps(trial.value, ensure_ascii=False, indent=2)
    show_json(trial) if as_json else show(f"{value}\n\nShape: {trial.shape}")


def _read_arguments(words: list[str]) -> dict[str, object]:
    from paws.fronts.cli.following import read_value

    if len(words) == 1 and isinstance(whole := read_value(words[0]), dict):
        return whole
    if wrong := [word for word in words if "=" not in word or word.startswith("{")]:
        raise typer.BadParameter(f"{wrong[0][:100]!r} is neither a JSON object nor NAME=VALUE.", param_hint="ARGUMENTS")
    return {name: read_value(value) for name, _, value in (word.partition("=") for word in words)}
