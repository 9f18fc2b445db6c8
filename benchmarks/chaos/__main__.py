"""Kills servers, workers, extensions and daemons in mid-run, and judges what came of it. See docs/guarantees.md."""

import argparse
import asyncio
import json
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Any

import psutil

from benchmarks.chaos.judging import calls_cut_short, judge_calls, judge_store
from benchmarks.chaos.killing import STALL_SECONDS, Killer, draw_victims
from benchmarks.chaos.ledger import Ledger
from benchmarks.chaos.processes import is_running, workers_of
from benchmarks.chaos.triggers import run_trigger_chaos
from benchmarks.chaos.workload import Agent, configure

RUNS_IN_FLIGHT = 8
KILLS_A_REPORT = 50


async def run_chaos(folder: Path, kills: int, seed: int) -> dict[str, Any]:
    home, ledger, random = folder / "home", Ledger(folder / "tools" / "ledger.jsonl"), Random(seed)
    configure(home, ledger)
    agent, started = Agent(home, ledger, seed), time.monotonic()
    killer = Killer(home, ledger, agent, random)
    runs = [asyncio.create_task(agent.keep_a_run_going()) for _ in range(RUNS_IN_FLIGHT)]
    try:
        with suppress(TimeoutError):  # the runs are then judged as stuck
            for number, victim in enumerate(draw_victims(kills, random), 1):
                await killer.kill(victim)
                if number % KILLS_A_REPORT == 0:
                    print(f"{number} kills in {time.monotonic() - started:.0f} s", file=sys.stderr)
        agent.starting_more = False
        for finished in (await asyncio.wait(runs, timeout=STALL_SECONDS))[0]:
            finished.result()
    finally:
        for task in runs:
            task.cancel()
        await agent.close()
        await _stop_workers(home)
    records = ledger.read()
    faults = judge_calls(records, agent.jobs) | judge_store(home / "paws.db", len(agent.jobs) + agent.reruns)
    return {
        "seed": seed,
        "seconds": round(time.monotonic() - started),
        "kills": dict(killer.kills),
        "runs": len(agent.jobs),
        "reruns": agent.reruns,
        "calls": sum(each["event"] == "call" for each in records),
        "calls cut short": calls_cut_short(records),
        "answers": dict(agent.answers),
        "faults": faults | {"errors given to the host": agent.errors},
    }


async def _stop_workers(home: Path) -> None:
    for worker in workers_of(home):
        with suppress(psutil.NoSuchProcess):
            worker.terminate()
        while is_running(worker):
            await asyncio.sleep(0.05)


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chaos", description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--daemon-kills", type=int, help="under triggers; a tenth of --kills if left out")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args(arguments)
    folder = Path(tempfile.mkdtemp(prefix="paws-chaos-")).resolve()
    report = asyncio.run(run_chaos(folder, given.kills, given.seed)) if given.kills else {"faults": {}}
    if daemon_kills := given.kills // 10 if given.daemon_kills is None else given.daemon_kills:
        report["triggers"] = asyncio.run(run_trigger_chaos(folder / "triggers", daemon_kills, given.seed))
        report["faults"] |= {f"triggers: {name}": found for name, found in report["triggers"].pop("faults").items()}
    print(json.dumps(report, indent=2))
    if any(report["faults"].values()):
        print(f"The store, the ledger and the logs are kept in {folder}.", file=sys.stderr)
        return 1
    shutil.rmtree(folder)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
