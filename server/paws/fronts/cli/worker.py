"""The command that runs a worker in the foreground."""

from typing import TYPE_CHECKING

import typer

from paws.fronts.cli.shared import say, with_service

if TYPE_CHECKING:
    from paws.service.core import Service

SWEEP_SECONDS = 1


def register(app: typer.Typer) -> None:
    app.command()(worker)


def worker() -> None:
    """Pick up every run that has lost its owner, until none is left to run."""
    with_service(_work)


async def _work(service: "Service") -> None:
    while True:
        await service.revive_all()
        if service.runner.idle:
            say("No run needs this worker.")
            return
        await service.store.wait_for_news(SWEEP_SECONDS)
