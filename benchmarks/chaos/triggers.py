"""Two daemons on one home, killed while a schedule, a watched folder and a webhook keep starting runs."""

import asyncio
import sqlite3
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing, suppress
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import Any

import httpx2

from benchmarks.chaos.daemon import DaemonProcess
from benchmarks.chaos.judging import Faults
from benchmarks.chaos.killing import STALL_SECONDS
from benchmarks.chaos.ledger import Ledger, Record
from benchmarks.chaos.workload import configure
from paws.service.core import Service
from paws.service.triggers.adding import TriggerRequest, add_trigger
from paws.service.triggers.manage import pause_trigger, trigger_reply

SLOT_SECONDS = 1
ARRIVAL_SECONDS = 0.7  # between two files, and between two deliveries
LONGEST_PAUSE_SECONDS = 6  # between two kills

# The ledger learns which run each slot, file and delivery went to.
PLAN = """\
PROVIDER
  shelf: execute
USER INPUTS
  {declared}
WORKFLOW LOGIC
  Step 1: Note it
    USE shelf.store
    WITH label: "{{{item}}}|{{run_id}}"
    IF the call fails THEN retry 10 times
"""


class Sender:
    """Drops files, and sends each delivery with its key until a daemon has taken it, as a careful service does."""

    def __init__(self, inbox: Path, daemons: Sequence[DaemonProcess], token: str, random: Random) -> None:
        self._inbox, self._daemons, self._token, self._random = inbox, daemons, token, random
        self.files: list[str] = []
        self.deliveries: dict[str, set[str]] = defaultdict(set)
        """The run ids that each was answered with."""
        self.sending = True

    async def drop_files(self) -> None:
        while self.sending:
            self.files.append(name := f"file {len(self.files)}")
            (self._inbox / name).write_text(name, encoding="utf-8")
            await asyncio.sleep(ARRIVAL_SECONDS)

    async def deliver(self) -> None:
        async with httpx2.AsyncClient(trust_env=False, timeout=STALL_SECONDS) as http:
            while self.sending:
                name = f"delivery {len(self.deliveries)}"
                # Twice at once, and perhaps to both daemons.
                self.deliveries[name].update(await asyncio.gather(self._post(http, name), self._post(http, name)))
                await asyncio.sleep(ARRIVAL_SECONDS)

    async def _post(self, http: httpx2.AsyncClient, name: str) -> str:
        headers = {"Authorization": f"Bearer {self._token}", "Idempotency-Key": name}
        while True:
            with suppress(httpx2.TransportError):
                if address := self._random.choice(self._daemons).address:
                    reply = await http.post(f"{address}/hooks/hook", json={"item": name}, headers=headers)
                    return str(reply.raise_for_status().json()["run_id"])
            await asyncio.sleep(0.05)


async def run_trigger_chaos(folder: Path, kills: int, seed: int) -> dict[str, Any]:
    home, inbox, ledger = folder / "home", folder / "inbox", Ledger(folder / "tools" / "ledger.jsonl")
    configure(home, ledger)
    inbox.mkdir()
    random, daemons, started = Random(seed), [DaemonProcess(home), DaemonProcess(home)], time.monotonic()
    sender = Sender(inbox, daemons, await _add_triggers(home, inbox), Random(seed))
    try:
        await asyncio.gather(*(each.start() for each in daemons))
        sending = asyncio.gather(sender.drop_files(), sender.deliver())
        for _ in range(kills):
            await asyncio.sleep(random.random() * LONGEST_PAUSE_SECONDS)
            victim = random.choice(daemons)
            await victim.stop(kill=True)
            await victim.start()
        sender.sending = False
        await sending
        async with Service.open(home) as service:
            await pause_trigger(service, "clock")
        deadline = time.monotonic() + STALL_SECONDS
        while any((faults := _judge(home, ledger.read(), sender)).values()) and time.monotonic() < deadline:
            await asyncio.sleep(0.5)
    finally:
        await asyncio.gather(*(each.stop() for each in daemons))
    counts = {"slots": len(_runs_by_item(ledger.read())["slot"]), "files": len(sender.files)}
    counts |= {"deliveries": len(sender.deliveries), "seconds": round(time.monotonic() - started)}
    return {"kills of a daemon": kills, **counts, "faults": faults}


async def _add_triggers(home: Path, inbox: Path) -> str:
    """Gives the webhook's token."""
    plans = {"item": ('item: "slot"', "item"), "file": ("resource file: required", "file.name")}
    (home / "workflows").mkdir()
    for name, (declared, item) in plans.items():
        (home / "workflows" / f"{name}.aol").write_text(PLAN.format(declared=declared, item=item), encoding="utf-8")
    async with Service.open(home) as service:
        for request in (
            TriggerRequest("item", "clock", every=f"{SLOT_SECONDS}s", overlap="allow"),
            TriggerRequest("file", "inbox", watch=str(inbox), overlap="allow"),
            TriggerRequest("item", "hook", webhook=True),
        ):
            await add_trigger(service, request, home)
        return str((await trigger_reply(service, "hook")).token)


def _runs_by_item(records: Sequence[Record]) -> dict[str, set[str]]:
    runs = defaultdict(set)
    for record in records:
        item, _, run_id = record["label"].partition("|")
        runs[item].add(run_id)
    return runs


def _judge(home: Path, records: Sequence[Record], sender: Sender) -> Faults:
    """A run does not know its slot, so which times each stood for is read from the store."""
    runs = _runs_by_item(records)
    with closing(sqlite3.connect(home / "paws.db")) as db:
        slots = db.execute("SELECT key, cursor, run_id FROM firings WHERE cursor ORDER BY id").fetchall()
        unfinished = db.execute("SELECT run_id FROM runs WHERE json_extract(view, '$.state') != 'succeeded'").fetchall()
    items = [*sender.files, *sender.deliveries]
    gaps = {later[0]: float(later[0].split()[1]) - earlier[1] for earlier, later in pairwise(slots)}
    return {
        "files or deliveries with no run": [item for item in items if not runs[item]],
        "files or deliveries with two runs": [item for item in items if len(runs[item]) > 1],
        "deliveries answered with another run": [
            item for item, told in sender.deliveries.items() if told != runs[item]
        ],
        "slots doubled or dropped": [key for key, gap in gaps.items() if not -0.001 < gap < SLOT_SECONDS + 0.001],
        "slots and runs that do not match": sorted(runs["slot"] ^ {run_id for _, _, run_id in slots}),
        "runs stuck or failed": [run_id for (run_id,) in unfinished],
    }
