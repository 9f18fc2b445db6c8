"""The executor's fleet port, and the checker's view of what workers serve."""

import asyncio
import secrets
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from functools import cached_property

from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.client import Client, WorkflowFailureError
from temporalio.exceptions import ApplicationError

from paws.client.observation import storable
from paws.config.home import Home
from paws.runtime.fleet.blob_store import BlobStore, Damaged
from paws.runtime.fleet.delivery import Delivery, call_off
from paws.runtime.fleet.inputs import CallInputs
from paws.runtime.fleet.link import RETRY_SECONDS, Down, Link
from paws.runtime.fleet.messages import CallReply, CallRequest, Offer, Ticket
from paws.runtime.fleet.outputs import OutputWriter
from paws.runtime.fleet.transfers import for_each
from paws.runtime.fleet.workflows import DESCRIBE
from paws.security.grants import grants_for
from paws.security.provider import Provider
from paws_common.places import Places
from paws_schemas.calls import ExecutionResult, ToolCall
from paws_schemas.catalog import Access
from paws_schemas.config import Config, TemporalConfig
from paws_schemas.errors import ConfigError, PawsError, StoreError, UsageError
from paws_schemas.events import Payload

ANSWER_TIMEOUT = timedelta(seconds=15)  # longer than the 10 s that a worker can hold a task when it dies
POLLER_SECONDS = 2  # for a worker that has only just started to show up
PROBE_SECONDS = 10  # how long a worker's answer counts as proof that it is alive


class NoWorker(ConfigError):
    pass


class FleetClient:
    """Sends calls to workers through Temporal, and moves their files through the blob store."""

    def __init__(self, settings: TemporalConfig, config: Config, home: Home, provider: Provider) -> None:
        self._settings, self._config, self._home, self._provider = settings, config, home, provider
        self._link = Link(settings, provider, quiet=True)
        self._probes: dict[str, tuple[float, bool]] = {}
        self._probing: dict[str, asyncio.Lock] = {}

    @cached_property
    def _blobs(self) -> BlobStore:
        return BlobStore(self._settings, self._provider)

    async def ask_for_offer(self, extension: str) -> Offer:
        blobs = self._blobs
        offer = await blobs.get(await self._link.once(lambda client: self._ask(client, extension)), Offer)
        if self._config.mcp_servers[extension].access == "read-only":
            offer.spec = offer.spec.model_copy(update={"access": "read-only"})
        return offer

    async def wait_for_offer(self, extension: str, tell: Callable[[str], None]) -> Offer:
        """For a run that has begun, which waits for Temporal without limit and for a worker with patience."""
        since, told = time.monotonic(), ""
        while True:
            try:
                return await self.ask_for_offer(extension)
            except (Down, NoWorker) as error:
                if isinstance(error, Down):
                    since = time.monotonic()
                elif time.monotonic() - since > self._settings.patience_seconds:
                    raise
                if told != error.code:
                    tell(f"{error} The run is waiting.")
                told = error.code
            await asyncio.sleep(RETRY_SECONDS)

    async def pack(self, call: ToolCall, access: Access | None, *, approved: bool) -> Payload:
        blobs, grants = self._blobs, grants_for(self._config.mcp_servers[call.extension], self._config)
        places = Places(call.workspace, grants.read, grants.write, self._home.root)
        try:
            inputs = await asyncio.to_thread(CallInputs, call.arguments, places)
            await for_each(inputs.sources, lambda sha256: blobs.upload(inputs.sources[sha256], sha256))
        except OSError as error:
            message = f"{error.filename} cannot be sent to a worker: {error.strerror}."
            raise UsageError("file_unreadable", message, "Make it readable, and try again.") from None
        request = CallRequest(
            call=f"{call.idempotency_key}.{secrets.token_hex(4)}",
            extension=call.extension,
            tool=call.tool,
            arguments=inputs.arguments,
            idempotency_key=call.idempotency_key,
            repeatable=call.repeatable,
            timeout=call.timeout,
            access=access,
            approved=approved,
            inputs=inputs.tree,
            borrowed=inputs.borrowed,
        )
        try:
            return Ticket(call=request.call, request=await blobs.put(request)).model_dump()
        except ValueError:
            raise UsageError("not_sent", "The arguments cannot be written as JSON in UTF-8.") from None

    async def deliver(self, receipt: Payload, call: ToolCall, *, resumed: bool) -> ExecutionResult:
        blobs, ticket = self._blobs, Ticket.model_validate(receipt)
        delivery = Delivery(self._link, blobs, ticket, call, lambda: self._is_served(call.extension))
        outcome = await delivery.outcome(resumed=resumed)
        if isinstance(outcome, ExecutionResult):
            return outcome
        try:
            request, reply = await asyncio.gather(blobs.get(ticket.request, CallRequest), blobs.get(outcome, CallReply))
            result = await OutputWriter(blobs, request, reply, call.workspace, resumed=resumed).write()
        except (Damaged, UsageError, FileExistsError, NotADirectoryError) as error:
            cause = f"`{call.extension}.{call.tool}` ran, but its output cannot be taken in. {error}"
            return ExecutionResult("unknown", error=cause, code="unreadable_reply")
        except OSError as error:
            message = (
                f"What `{call.extension}.{call.tool}` made cannot be written to {call.workspace}: {error.strerror}."
            )
            raise StoreError("store_unwritable", message, "Free some space.") from None
        value, words = storable([result.value, result.error], self._provider.masker)
        return replace(result, value=value, error=words)

    async def call_off(self, receipt: Payload) -> None:
        try:
            blobs = self._blobs
        except PawsError:
            return  # a configuration that has since been broken must not keep a run from ending
        await call_off(self._link, blobs, receipt["call"])

    async def _is_served(self, extension: str) -> bool:
        """Temporal goes on listing a worker for minutes after its death, so one has to answer."""
        async with self._probing.setdefault(extension, asyncio.Lock()):
            until, served = self._probes.get(extension, (0.0, False))
            if time.monotonic() >= until:
                try:
                    served = bool(await self._link.once(lambda client: self._ask(client, extension)))
                except ConfigError:
                    served = False
                self._probes[extension] = (time.monotonic() + PROBE_SECONDS, served)
            return served

    async def _ask(self, client: Client, extension: str) -> str:
        """The hash of a worker's offer."""
        queue = self._link.queue(extension)
        try:
            if await _has_been_polled(client, queue):
                name = f"describe-{secrets.token_hex(8)}"
                return str(
                    await client.execute_workflow(DESCRIBE, id=name, task_queue=queue, execution_timeout=ANSWER_TIMEOUT)
                )
        except WorkflowFailureError as error:
            cause: BaseException | None = error
            while cause and not isinstance(cause, ApplicationError):
                cause = cause.__cause__
            if cause:
                message = f"A worker cannot serve `{extension}`: {cause}"
                raise NoWorker("extension_unavailable", message, "Correct it on that machine.") from None
        raise NoWorker(
            "no_worker",
            f"No worker is serving `{extension}` on the queue {queue} of Temporal at {self._settings.address}.",
            f"Start one with `paws worker --temporal --extension {extension}`.",
        )


async def _has_been_polled(client: Client, queue: str) -> bool:
    request = DescribeTaskQueueRequest(
        namespace=client.namespace,
        task_queue=TaskQueue(name=queue),
        task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW,
    )
    deadline = time.monotonic() + POLLER_SECONDS
    while not (await client.workflow_service.describe_task_queue(request, timeout=ANSWER_TIMEOUT)).pollers:
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(POLLER_SECONDS / 8)
    return True
