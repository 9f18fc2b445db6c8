import asyncio
import sqlite3
from contextlib import asynccontextmanager, closing, suppress

import paws
from paws.config.home import Home
from tests.support.fixture_server import read_ledger, until

WAIT_SECONDS = 180


def plan(*steps, result="", provider=("fx", "files")):
    """Each step is its lines, joined by ` | `."""
    used = [name for name in provider if any(f"USE {name}." in step for step in steps)]
    lines = ["PROVIDER", *(f"  {name}: execute" for name in used), "USER INPUTS", "WORKFLOW LOGIC"]
    for number, step in enumerate(steps, 1):
        lines += [f"  Step {number}: Do it", *(f"    {line}" for line in step.split(" | "))]
    return "\n".join([*lines, f"  RESULT {result}" if result else "", ""])


def calls(folder, label, event="call"):
    return [record for record in read_ledger(folder, event=event) if record["arguments"].get("label") == label]


async def called(folder, label, times=1, event="call"):
    await until(lambda: len(calls(folder, label, event)) >= times, WAIT_SECONDS)


def only_run(home):
    with closing(sqlite3.connect(Home(home).database)) as database:
        ((run_id,),) = database.execute("SELECT run_id FROM runs")
    return run_id


async def events(home, *types):
    found, after = [], 0
    while page := (await paws.get_status(only_run(home), after_event=after, home=home)).events:
        found += page
        after = page[-1].seq
    return [event for event in found if event.type in types]


async def eventually(look):
    async with asyncio.timeout(WAIT_SECONDS):
        while not (found := await look()):
            await asyncio.sleep(0.2)
    return found


@asynccontextmanager
async def running(aol, home):
    """Leaving the block before the run has ended is what Ctrl-C does."""
    task = asyncio.create_task(paws.run_workflow(aol=aol, home=home))
    try:
        yield task
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


async def connect(address):
    from temporalio.client import Client

    return await Client.connect(address)


async def histories(address):
    """Every byte that Temporal keeps of each workflow, by its id."""
    client = await connect(address)
    found = {}
    async for listed in client.list_workflows():
        history = await client.get_workflow_handle(listed.id, run_id=listed.run_id).fetch_history()
        found[listed.id] = found.get(listed.id, b"") + b"".join(event.SerializeToString() for event in history.events)
    return found
