"""python -m benchmarks.fleet: the same plan on one worker and on four, and an empty call here and on the fleet.

Temporal's development server, SeaweedFS, the workers and PAWS all run on this machine, as processes of their own.
"""

import argparse
import asyncio
import json
import os
import sys
import tempfile
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from statistics import median
from typing import Any

import paws
from paws_schemas.replies import Event
from tests.support.fixture_server import fixture_entry
from tests.support.fleet import S3, Temporal, Worker, find_temporal, find_weed, make_home

WORKERS = 4
LEAST_SPEEDUP = 3.5
PLAN = """
PROVIDER
  fx: execute
USER INPUTS
WORKFLOW LOGIC
  Step 1: Make the calls
    REPEAT {calls} TIMES, {at_a_time} AT A TIME
      Step 1.1: Make one that is not safe to repeat
        USE fx.effect
        WITH seconds: {seconds}
    END
"""


async def timeline(home: Path, calls: int, at_a_time: int, seconds: float) -> tuple[list[float], list[float]]:
    """When each call was logged as started, and as finished."""
    status = await paws.run_workflow(aol=PLAN.format(calls=calls, at_a_time=at_a_time, seconds=seconds), home=home)
    if status.state != "succeeded":
        raise SystemExit(f"The run did not succeed: {status.error or status.questions}")
    events: list[Event] = []
    after = 0
    while page := (await paws.get_status(status.run_id, after_event=after, home=home)).events:
        events += page
        after = page[-1].seq
    starts, ends = (
        [
            datetime.fromisoformat(each.time).timestamp()
            for each in events
            if each.type == kind and "tool" in each.payload
        ]
        for kind in ("ACTION_START", "SUCCESS")
    )
    return starts, ends


async def span(home: Path, calls: int) -> float:
    starts, ends = await timeline(home, calls, calls, 1)
    return max(ends) - min(starts)


async def cost_ms(home: Path, calls: int) -> float:
    _, ends = await timeline(home, calls + 1, 1, 0)
    return 1000 * (ends[-1] - ends[0]) / calls


async def measure(folder: Path, stack: ExitStack, calls: int, rounds: int) -> dict[str, Any]:
    temporal, s3 = (stack.enter_context(kind(folder / kind.__name__)).ready() for kind in (Temporal, S3))
    (folder / "shared").mkdir()
    stores = {
        "s3": {"address": temporal.address, **s3.settings()},
        "folder": {"address": temporal.address, "store": str(folder / "shared"), "taskQueuePrefix": "folder"},
    }
    served = {"fx": fixture_entry(folder / "fx", "--no-ledger", maxConcurrent=1)}
    homes = {name: make_home(folder / name, each, {"fx": {"remote": True}}) for name, each in stores.items()}
    homes["local"] = make_home(folder / "local", None, served)

    async def hire(store: str, *numbers: int) -> None:
        places = [make_home(folder / f"{store}-worker-{number}", stores[store], served) for number in numbers]
        for worker in [stack.enter_context(Worker(home, "fx")) for home in places]:
            worker.ready()
        await timeline(homes[store], 2 * WORKERS, 2 * WORKERS, 0.2)

    await hire("folder", 1)
    await hire("s3", 1)
    costs = {name: median([await cost_ms(home, 50) for _ in range(rounds)]) for name, home in homes.items()}
    alone = median([await span(homes["s3"], calls) for _ in range(rounds)])
    await hire("s3", *range(2, WORKERS + 1))
    together = median([await span(homes["s3"], calls) for _ in range(rounds)])
    return {"calls": calls, "one_worker_s": alone, "four_workers_s": together, "speedup": alone / together, "ms": costs}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fleet", description=__doc__)
    parser.add_argument("--calls", type=int, default=40, help="one-second calls in each run")
    parser.add_argument("--rounds", type=int, default=1, help="give the median of this many runs")
    parser.add_argument("--json", type=Path, metavar="OUT", help="also write the figures here")
    given = parser.parse_args()
    if min(given.calls, given.rounds) < 1:
        parser.error("--calls and --rounds are at least 1")
    if not (find_temporal() and find_weed()):
        parser.error("put `temporal` and `weed` on PATH: conda-forge has them as temporalio-cli and seaweedfs")
    with tempfile.TemporaryDirectory(prefix="paws-fleet-") as folder, ExitStack() as stack:
        figures = asyncio.run(measure(Path(folder).resolve(), stack, given.calls, given.rounds))
    print(f"{given.calls} one-second calls, one at a time on each worker, through S3, on {os.cpu_count()} cores")
    print(f"  1 worker   {figures['one_worker_s']:6.1f} s")
    print(f"  {WORKERS} workers  {figures['four_workers_s']:6.1f} s   {figures['speedup']:.2f} times as fast")
    print("An empty call, one after another")
    for name, milliseconds in figures["ms"].items():
        print(f"  {name:<10} {milliseconds:6.1f} ms")
    if given.json:
        given.json.write_text(json.dumps(figures, indent=2), encoding="utf-8")
    if figures["speedup"] < LEAST_SPEEDUP:
        sys.exit(f"That is less than {LEAST_SPEEDUP} times.")


if __name__ == "__main__":
    main()
