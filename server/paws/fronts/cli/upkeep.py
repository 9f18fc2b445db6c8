"""The command that frees space: prune."""

import typer


def register(app: typer.Typer) -> None:
    pass
