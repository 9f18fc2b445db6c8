"""Following one schedule or one folder, for as long as its trigger is active."""

import asyncio
import logging
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from paws.service.core import Service
from paws.service.triggers.firing import fire
from paws.service.triggers.folder import Arrival, WatchedFolder
from paws.service.triggers.manage import schedule_of
from paws.state import triggers
from paws.state.triggers import Firing, TriggerRow
from paws_schemas.errors import PawsError, StoreError

logger = logging.getLogger(__name__)

LOOK_SECONDS = 5  # between looks at the clock, which may be set, and goes on while the machine sleeps
RETRY_SECONDS = 300  # after a run could not be made
CATCH_UP_SECONDS = 60  # a slot that passed while the one before was being started still gets its own run
CLOCK_CORRECTED_SECONDS = 3 * 3600  # a clock that goes back further was wrong, so its slots are not waited out
SCAN_SECONDS = 0.5  # while a file is settling, or waiting for its turn
RESCAN_SECONDS = 30  # a network drive reports no changes
MOST_UNFINISHED = 20
"""Past this many runs of one trigger, further slots count as missed, and further files wait in their folder."""


async def follow_schedule(service: Service, number: int) -> None:
    db, waited = service.store.db, True
    while (trigger := await _active(service, number)) and (schedule := schedule_of(trigger)):
        now, slot = time.time(), schedule.slot_after(trigger.cursor)
        if trigger.cursor > now + CLOCK_CORRECTED_SECONDS:
            await db.call(triggers.move_cursor, number, now)
        elif (left := max(slot, trigger.retry_at) - now) > 0 or await _is_full(service, trigger):
            await asyncio.sleep(min(left, LOOK_SECONDS) if left > 0 else SCAN_SECONDS)
            waited = True
        else:
            retry_at = min(schedule.slot_after(now), now + RETRY_SECONDS)
            # All the slots that were missed are made up by this one run.
            cursor = now if waited or now - slot > CATCH_UP_SECONDS else slot
            await _fire(service, trigger, Firing(f"slot {slot:.3f}", cursor=cursor), retry_at)
            waited = False


async def follow_folder(service: Service, trigger: TriggerRow) -> None:
    folder, changed = (
        WatchedFolder(Path(str(trigger.spec.watch)), trigger.spec.pattern, service.home.root),
        asyncio.Event(),
    )
    async with asyncio.TaskGroup() as group:
        watching = group.create_task(_watch(folder, changed))
        while current := await _active(service, trigger.number):
            changed.clear()
            if not 0 < current.retry_at - time.time() <= RETRY_SECONDS:
                await _take_arrivals(service, current, folder)
            await asyncio.sleep(SCAN_SECONDS)
            if not folder.has_more:
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), RESCAN_SECONDS)
        watching.cancel()


async def _watch(folder: WatchedFolder, changed: asyncio.Event) -> None:
    from watchfiles import awatch

    while True:
        # Scanning finds every file in the end, and reports a folder that has gone.
        with suppress(OSError, RuntimeError):
            async for _ in awatch(folder.folder, watch_filter=None, recursive=folder.recursive):
                changed.set()
        await asyncio.sleep(RESCAN_SECONDS)


async def _take_arrivals(service: Service, trigger: TriggerRow, folder: WatchedFolder) -> None:
    retry_at = time.time() + RETRY_SECONDS
    try:
        arrivals = await asyncio.to_thread(folder.scan)
    except OSError as error:
        await _failed(service, trigger, f"The folder {folder.folder} cannot be read: {error.strerror}.", retry_at)
        return
    for arrival in arrivals:
        try:
            firing = await _new_firing(service, trigger, arrival)
        except OSError:
            # On Windows, the program that writes it may have it locked. Otherwise its run reports the fault.
            if sys.platform == "win32" or not os.path.exists(arrival.path):
                continue
            firing = Firing(arrival.key)
        if firing and (
            await _is_full(service, trigger) or not await _fire(service, trigger, firing, retry_at, arrival.path)
        ):
            return
        folder.mark_taken(arrival)


async def _new_firing(service: Service, trigger: TriggerRow, arrival: Arrival) -> Firing | None:
    db = service.store.db
    if await db.call(triggers.firing_with_key, trigger.number, arrival.key):
        return None
    fingerprint = await asyncio.to_thread(arrival.fingerprint)
    renamed = await db.call(triggers.firing_with_fingerprint, trigger.number, fingerprint)
    return None if renamed else Firing(arrival.key, fingerprint)


async def _fire(
    service: Service, trigger: TriggerRow, firing: Firing, retry_at: float, file: Path | None = None
) -> bool:
    try:
        return await fire(service, trigger, firing, {}, file) is not None
    except StoreError:
        raise
    except PawsError as error:
        if not file or file.exists():
            await _failed(service, trigger, str(error), retry_at)
        return False


async def _failed(service: Service, trigger: TriggerRow, error: str, retry_at: float) -> None:
    logger.warning("The trigger %s could not start a run. %s", trigger.spec.name, error)
    await service.store.db.call(triggers.record_failure, trigger.number, error, retry_at)


async def _active(service: Service, number: int) -> TriggerRow | None:
    return next(
        iter(await service.store.db.call(triggers.select_triggers, "id = ? AND state = 'active'", number)), None
    )


async def _is_full(service: Service, trigger: TriggerRow) -> bool:
    backlog = await service.store.db.call(triggers.read_backlog, trigger.number)
    if trigger.spec.watch and trigger.spec.overlap == "queue":
        # The folder is the queue, so that no run is made for a file that is gone by its turn.
        return backlog.unfinished > 0
    # A question may be open for weeks, and its answer must not set off all the runs of those weeks.
    return backlog.unfinished >= MOST_UNFINISHED or (backlog.asking > 0 and backlog.queued > 0)
