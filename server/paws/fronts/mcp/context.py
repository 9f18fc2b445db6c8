"""What all connections share: the service, the forms that are out, and work that outlives a call."""

import asyncio
import logging
from collections.abc import Coroutine
from contextlib import AbstractAsyncContextManager, AsyncExitStack, suppress
from typing import TYPE_CHECKING, Any, Self, TypeVar

from paws.service import Home
from paws_schemas.errors import PawsError

if TYPE_CHECKING:
    from paws.service.core import Service
    from paws.service.forms import Forms

logger = logging.getLogger(__name__)

T = TypeVar("T")

GREETING_SECONDS = 0.25  # for the host to get its list of tools, before the engine's imports take the processor


class ServerContext:
    """What the handlers share. Without a `service` it opens one on first use, and each caller gets any error."""

    def __init__(self, service: "Service | None" = None) -> None:
        self.home = service.home if service else Home.locate()
        self.showing: dict[tuple[int, str, str], asyncio.Task[bool]] = {}
        """The forms that are on a screen now, by connection, run and question."""
        self._service = service
        self._forms: Forms | None = None
        self._opening = asyncio.Lock()
        self._stack = AsyncExitStack()
        self._background: set[asyncio.Task[Any]] = set()

    async def __aenter__(self) -> Self:
        self._reviving = asyncio.create_task(self._revive(0 if self._service else GREETING_SECONDS))
        return self

    async def __aexit__(self, *_: object) -> None:
        for task in self._background:
            task.cancel()
        await asyncio.gather(*self._background, return_exceptions=True)
        async with self._stack:
            await self._reviving

    async def service(self) -> "Service":
        async with self._opening:
            self._service = self._service or await self._stack.enter_async_context(self._open())
        return self._service

    async def forms(self) -> "Forms":
        from paws.service.forms import Forms

        service = await self.service()
        self._forms = self._forms or Forms(service)
        return self._forms

    def in_background(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._forget)
        return task

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._background.discard(task)
        if not task.cancelled() and (error := task.exception()):
            logger.warning("%s", error, exc_info=None if isinstance(error, PawsError) else error)

    def _open(self) -> AbstractAsyncContextManager["Service"]:
        from paws.service.core import Service

        return Service.open(self.home.root, background=True, hurried=True)

    async def _revive(self, delay: float) -> None:
        await asyncio.sleep(delay)
        with suppress(PawsError):
            await (await self.service()).revive_all()
