"""One call on a worker.

A call that is not safe to repeat runs only on the worker that wrote its claim, which is written at the last moment.
When Temporal gives up on this worker, as it does after an outage of its own, the call goes on: its pulse and its reply
reach PAWS through the store.
"""

import asyncio
import json
import logging
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from temporalio import activity

from paws.runtime.fleet.blob_store import CALLED_OFF, CLAIM, PULSE, REPLY, BlobStore, Unreachable
from paws.runtime.fleet.cache import Cache
from paws.runtime.fleet.messages import Beat, Question, Reply, Request, Ticket
from paws.runtime.fleet.paths import portable, settled
from paws.runtime.fleet.scratch import Scratch
from paws.runtime.setup import Setup
from paws.security.security import verify_entitlements
from paws_schemas.calls import ExecutionResult, ToolCall
from paws_schemas.catalog import ToolSpec
from paws_schemas.errors import PawsError, UsageError

logger = logging.getLogger(__name__)

T = TypeVar("T")

BEAT_SECONDS = 1.0
BEATS_IN_A_TIMEOUT = 4
STORE_RETRY_SECONDS = 2


@dataclass(frozen=True)
class Bench:
    """What all the calls on one worker share."""

    setup: Setup
    depot: BlobStore
    cache: Cache
    scratch_prefix: Path
    stopping: asyncio.Event
    tools: dict[str, dict[str, ToolSpec]] = field(default_factory=dict)
    """Of each extension, as last offered."""


class Job:
    def __init__(self, bench: Bench, extension: str, ticket: Ticket, heartbeat_seconds: float) -> None:
        self._bench, self._extension, self._ticket = bench, extension, ticket
        self._setup, self._depot = bench.setup, bench.depot
        self._gap = heartbeat_seconds / BEATS_IN_A_TIMEOUT
        self._beat = Beat()
        self._token = secrets.token_hex(8)

    async def run(self) -> str:
        """The hash of the reply. Empty where the call is another worker's, or nobody wants it any more."""
        work = asyncio.create_task(self._work())
        ends = [work, asyncio.create_task(self._pulse()), asyncio.create_task(self._bench.stopping.wait())]
        try:
            while True:
                try:
                    await asyncio.wait(ends, timeout=min(BEAT_SECONDS, self._gap), return_when="FIRST_COMPLETED")
                except asyncio.CancelledError:
                    why = activity.cancellation_details()
                    if why is None or why.cancel_requested:
                        raise
                if any(end.done() for end in ends):
                    break
                activity.heartbeat(self._beat.model_dump(mode="json"))
            if self._bench.stopping.is_set() and not work.done():
                raise PawsError("worker_stopped", "The worker was stopped.")
            return work.result() if work.done() else ""
        finally:
            for end in ends:
                end.cancel()
            await asyncio.gather(*ends, return_exceptions=True)

    async def _pulse(self) -> None:
        """Ends when the call has been called off."""
        call = self._ticket.call
        while True:
            await asyncio.sleep(self._gap)
            self._beat.count += 1
            with suppress(Unreachable):
                await self._depot.note(call, PULSE, self._beat.model_dump_json())
                if await self._depot.read_note(call, CALLED_OFF):
                    return

    async def _work(self) -> str:
        depot, call = self._depot, self._ticket.call
        earlier, called_off, request = await asyncio.gather(
            depot.read_note(call, REPLY), depot.read_note(call, CALLED_OFF), depot.get(self._ticket.request, Request)
        )
        if earlier or called_off:
            return earlier or ""
        if (request.call, request.extension) != (call, self._extension):
            raise UsageError("fleet_mismatch", "The request in the store belongs to another call.")
        folder = Path(f"{self._bench.scratch_prefix}{self._token}")
        scratch = Scratch(folder, request.inputs, depot, self._bench.cache, self._setup.masker)
        try:
            reply = await self._perform(request, scratch)
            if reply is None:
                return ""
            logger.info("%s.%s (%s): %s", request.extension, request.tool, call, reply.result.outcome)
            sha256 = await self._insisting(lambda: depot.put(reply))
            await self._insisting(lambda: depot.note_once(call, REPLY, sha256))
            return sha256
        finally:
            await self._setup.client.release_run(folder)
            await asyncio.to_thread(scratch.clear)
            if request.inputs.files or scratch.has_sent:
                await asyncio.to_thread(self._bench.cache.trim)

    async def _perform(self, request: Request, scratch: Scratch) -> Reply | None:
        """Whatever this raises, the tool has not been called, and another worker may try."""
        client = self._setup.client
        await scratch.fill()
        arguments = settled(request.arguments, scratch.folder)
        if refusal := self._refusal(request, arguments, scratch.folder):
            result = ExecutionResult("failed", error=portable(refusal, scratch.folder), code="refused")
            return Reply(result=result) if await self._claim(request) else None
        call = ToolCall(
            request.extension,
            request.tool,
            arguments,
            scratch.folder,
            request.idempotency_key,
            request.repeatable,
            request.timeout,
            self._report,
            self._ask,
        )
        line = await client.reserve(request.extension, scratch.folder)
        try:
            if not await self._claim(request):
                return None
            result = await client.send_payload(line, call)
        finally:
            line.release()
        value, error = portable([result.value, self._setup.masker.text(result.error)], scratch.folder)
        result = replace(result, value=value, error=error)
        if result.outcome == "unknown":
            return Reply(result=result)
        try:
            made, removed = await self._insisting(scratch.collect)
        except (OSError, PawsError) as fault:
            cause = f"`{request.extension}.{request.tool}` ran, but its files could not be sent back: {fault}"
            told = portable(self._setup.masker.text(cause), scratch.folder)
            return Reply(result=ExecutionResult("unknown", error=told, code="unreadable_reply"))
        return Reply(result=result, made=made, removed=removed)

    async def _claim(self, request: Request) -> bool:
        return request.repeatable or await self._depot.note_once(request.call, CLAIM, self._token)

    def _refusal(self, request: Request, arguments: dict[str, Any], workspace: Path) -> str:
        setup, name = self._setup, request.extension
        tool = self._bench.tools[name].get(request.tool)
        if tool is None:
            return f"`{name}` has no tool `{request.tool}` on the worker that took the call. Set all workers up alike."
        server = setup.client.servers[name]
        entitlement = verify_entitlements(
            extension=name,
            server=server.model_copy(update={"args": [*map(setup.provider.expand, server.args)]}),
            tool=tool,
            plan_access=request.access,
            arguments=arguments,
            workspace=workspace,
            config=setup.config,
            home=setup.home,
            masker=setup.masker,
        )
        if entitlement.verdict == "refuse":
            return f"On the worker, {entitlement.reason}"
        if entitlement.verdict == "ask" and not request.approved:
            return f"On the worker, {entitlement.reason} Nobody was asked: add that pattern where PAWS runs too."
        return ""

    async def _insisting(self, work: Callable[[], Awaitable[T]]) -> T:
        """Once the tool has run, its work is not thrown away because the store is down."""
        while True:
            try:
                return await work()
            except Unreachable as error:
                logger.warning("%s Trying again.", error.message)
            await asyncio.sleep(STORE_RETRY_SECONDS)

    def _report(self, done: float, total: float | None, message: str | None) -> None:
        self._beat.progress = (done, total, message and message[:200])

    async def _ask(self, message: str, form: dict[str, Any]) -> dict[str, Any] | None:
        question = Question(id=secrets.token_hex(8), message=message, form=form)
        sha256 = self._beat.question = await self._insisting(lambda: self._depot.put(question))
        try:
            while not (answer := await self._insisting(lambda: self._depot.read_note(self._ticket.call, sha256))):
                await asyncio.sleep(BEAT_SECONDS)
        finally:
            self._beat.question = None
        filled: dict[str, Any] | None = json.loads(answer)
        return filled
