"""The `paws` command. Each command imports what it needs when it is run, so that the others start quickly."""

import io
import sys
from typing import Annotated

import typer

from paws.fronts.cli import (
    daemon,
    page,
    plans,
    runs,
    secrets,
    serving,
    setting_up,
    training,
    triggers,
    trying,
    upkeep,
    watching,
    worker,
)
from paws.fronts.cli.shared import exit_code_for, say
from paws.version import VERSION
from paws_schemas.errors import PawsError

app = typer.Typer(
    name="paws",
    help="Plan, check and run long workflows over MCP servers.",
    epilog="Exit codes: 0 succeeded or valid, 1 failed or cancelled, 2 invalid plan, configuration or usage, "
    "3 waiting for an answer.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

for module in (
    runs,
    trying,
    watching,
    plans,
    serving,
    triggers,
    daemon,
    page,
    setting_up,
    secrets,
    worker,
    upkeep,
    training,
):
    module.register(app)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"paws {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        app(prog_name="paws")
    except PawsError as error:
        say(str(error) if error.code == "invalid_plan" else f"paws: {error}")
        sys.exit(exit_code_for(error))
