"""The verb `worker`: pick up runs that have lost their owner, or serve extensions to a fleet."""

import asyncio
import logging
import signal
from contextlib import closing

from paws.config.home import Home
from paws.runtime.ownership import Owner
from paws.runtime.setup import Setup
from paws.service.core import Service

logger = logging.getLogger("paws.runtime.fleet")

SWEEP_SECONDS = 1


async def work_until_idle(service: Service) -> None:
    await service.revive_all()
    while not service.runner.idle:
        await service.store.wait_for_news(SWEEP_SECONDS)
        await service.revive_all()


async def serve_fleet(names: list[str]) -> None:
    """Until it is interrupted. A first interrupt lets the calls in hand finish, and a second gives them up."""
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
