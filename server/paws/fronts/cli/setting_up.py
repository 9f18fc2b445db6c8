"""The commands for setting up: install, doctor."""

import typer


def register(app: typer.Typer) -> None:
    pass
