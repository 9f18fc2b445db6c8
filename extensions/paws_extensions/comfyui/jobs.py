"""One job, from sending to outputs.

ComfyUI does not refuse an id that it has seen: it runs the job again. So a job is looked for first, in the queue
and then in the history. In that order, one that finishes between the two requests is still found.
"""

import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import anyio

from paws_extensions.comfyui.api import ComfyUI, Graph, Unreachable
from paws_extensions.kit.serving import ServiceError

MOST_SENDINGS = 3
FIRST_PAUSE_SECONDS = 0.02
LONGEST_PAUSE_SECONDS = 1.0
# How long a ComfyUI that has gone quiet gets to come back.
RESTART_SECONDS = 120.0
# How long a cancelled call spends on stopping its job.
CANCEL_SECONDS = 5.0

Report = Callable[[float, float | None, str], Awaitable[None]]


def job_id_for(key: str | None) -> str:
    """ComfyUI takes only lowercase hyphenated UUIDs."""
    if not key:
        return str(uuid.uuid4())
    try:
        return str(uuid.UUID(key))
    except ValueError:
        return str(uuid.uuid5(uuid.NAMESPACE_OID, key))


def seed_for(job_id: str) -> int:
    """New for a retry, which ComfyUI would otherwise serve from its cache, and the same for a resumed attempt."""
    return uuid.UUID(job_id).int % 2**32


async def run(comfy: ComfyUI, job_id: str, graph: Graph, report: Report) -> dict[str, dict[str, Any]]:
    """The outputs of each node."""
    try:
        entry = await _finished(comfy, job_id, graph, report)
    except anyio.get_cancelled_exc_class():
        with anyio.move_on_after(CANCEL_SECONDS, shield=True), suppress(ServiceError):
            await comfy.cancel(job_id)
        raise
    if fault := _message(entry, "execution_error"):
        raise ServiceError(
            "comfyui_failed",
            f"ComfyUI failed at node {fault.get('node_id')} ({fault.get('node_type')}): "
            f"{fault.get('exception_type')}: {str(fault.get('exception_message')).strip()[:1000]}",
        )
    if _message(entry, "execution_interrupted"):
        raise ServiceError("comfyui_interrupted", "The job was interrupted in ComfyUI.", "Retry to run it again.")
    return dict(entry.get("outputs") or {})


async def _finished(comfy: ComfyUI, job_id: str, graph: Graph, report: Report) -> dict[str, Any]:
    started = anyio.current_time()
    last_heard: float | None = None
    sendings, pause = 0, FIRST_PAUSE_SECONDS
    while True:
        try:
            place = await comfy.place_in_queue(job_id)
            entry = await comfy.history(job_id) if place is None else None
            # A job found interrupted at first sight was stopped along with an earlier process of ours.
            if entry and (last_heard is not None or not _message(entry, "execution_interrupted")):
                return entry
            last_heard = anyio.current_time()
            if place is None:
                sendings += 1
                _refuse_past_the_limit(sendings)
                await comfy.submit(job_id, graph)
            state = "Sent" if place is None else f"Number {place} in the queue" if place else "Running"
        except Unreachable:
            if last_heard is None or anyio.current_time() - last_heard > RESTART_SECONDS:
                raise
            state = "Waiting for ComfyUI to come back"
        await report(anyio.current_time() - started, None, state)
        await anyio.sleep(pause)
        pause = min(pause * 1.5, LONGEST_PAUSE_SECONDS)


def _refuse_past_the_limit(sendings: int) -> None:
    if sendings > MOST_SENDINGS:
        raise ServiceError(
            "comfyui_forgot",
            f"ComfyUI lost the job {MOST_SENDINGS} times.",
            "It may be running out of memory and restarting: see its log.",
            needs_user=True,
        )


def _message(entry: dict[str, Any], kind: str) -> dict[str, Any] | None:
    return next((data for name, data in (entry.get("status") or {}).get("messages", []) if name == kind), None)
