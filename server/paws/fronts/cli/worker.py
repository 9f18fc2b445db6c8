"""The command that runs a worker in the foreground."""

from typing import TYPE_CHECKING, Annotated

import typer

from paws.fronts.cli.shared import INTERRUPTED, harmless, say, with_service

if TYPE_CHECKING:
    from paws.service.core import Service

SWEEP_SECONDS = 1


def register(app: typer.Typer) -> None:
    app.command()(worker)


def worker(
    temporal: Annotated[bool, typer.Option("--temporal", help="Serve extensions to a fleet, until stopped.")] = False,
    extension: Annotated[
        list[str] | None, typer.Option("--extension", metavar="NAME...", help="What to serve. Repeatable.")
    ] = None,
    more: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
) -> None:
    """Pick up every run that has lost its owner, until none is left; or, with --temporal, run other machines' calls."""
    if not (temporal or extension or more):
        with_service(_work)
    elif temporal and extension:
        import asyncio

        try:
            asyncio.run(_serve(list(dict.fromkeys([*extension, *(more or ())]))))
        except KeyboardInterrupt:
            raise typer.Exit(INTERRUPTED) from None
    else:
        raise typer.BadParameter("To serve a fleet, write --temporal --extension NAME...")


async def _work(service: "Service") -> None:
    while True:
        await service.revive_all()
        if service.runner.idle:
            say("No run needs this worker.")
            return
        await service.store.wait_for_news(SWEEP_SECONDS)


async def _serve(names: list[str]) -> None:
    import asyncio
    import logging
    import signal
    from contextlib import closing

    from paws.config.home import Home
    from paws.runtime.ownership import Owner
    from paws.runtime.setup import Setup

    class Plain(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            return harmless(super().format(record))

    handler = logging.StreamHandler()
    handler.setFormatter(Plain("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logger = logging.getLogger("paws.runtime.fleet")
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    leaving, stopping, loop = asyncio.Event(), asyncio.Event(), asyncio.get_running_loop()

    def wind_down() -> None:
        if leaving.is_set():
            stopping.set()
        else:
            logger.info("Finishing the calls in hand. Interrupt again to give them up.")
            leaving.set()

    home = Home.locate()
    home.prepare()
    with closing(Owner(home)) as owner:
        setup = Setup(home, owner.note_child)
        try:
            for warning in setup.warnings:
                logger.warning("%s", warning)
            settings = setup.temporal
            from paws.runtime.fleet.worker import serve

            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: loop.call_soon_threadsafe(wind_down))
            await serve(setup, settings, owner, names, leaving, stopping)
        finally:
            await setup.close()
