"""The command that serves the page."""

import typer


def register(app: typer.Typer) -> None:
    pass
