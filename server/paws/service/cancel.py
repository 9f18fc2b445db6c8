"""The verb `cancel`."""

import time

from paws.service.core import Channel, Service
from paws.service.status import POLL_SECONDS, get_status
from paws.state.signals import record_unless_ended
from paws_schemas.events import EventType
from paws_schemas.replies import RunStatus

CANCEL_SECONDS = 20  # for calls in flight to be given up and UNDO calls to be made


async def cancel_workflow(
    service: Service, run_id: str, channel: Channel, seconds: float = CANCEL_SECONDS
) -> RunStatus:
    """Cancelling a run that has ended changes nothing."""
    run = await service.store.find(run_id)
    workspace, request = service.home.workspace(run.run_id), EventType.CANCEL_REQUESTED({"channel": channel.name})
    await service.store.db.call(record_unless_ended, run.run_id, workspace, *request)
    await service.store.collect_signals()
    deadline = time.monotonic() + seconds
    while (run := await service.store.find(run_id)).view.due:
        await service.revive(run)
        if time.monotonic() >= deadline:
            break
        await service.store.wait_for_news(POLL_SECONDS, run.run_id)
    return await get_status(service, run_id)
