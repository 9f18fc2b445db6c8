"""Runs every contender in turn, each in a new process, and sets the figures against the targets."""

import argparse
import os
import platform
import sqlite3
import statistics
import tempfile
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path
from typing import Any, TypeVar

from benchmarks.engine import growth, host, ours, peers
from benchmarks.engine.workload import Contender, measure, run_to_end

T = TypeVar("T")

SCENARIOS = {"mcp": "MCP step, ms", "noop": "No-op step, ms", "concurrent": "100 runs, ms a step", "disk": "Disk, MB"}
IN_PROCESS = ("noop", "concurrent", "disk")
CONTENDERS: dict[str, tuple[Contender, tuple[str, ...]]] = {
    "Bare SDK loop": (peers.bare, ("mcp",)),
    "PAWS": (ours.paws, tuple(SCENARIOS)),
    "One blocking commit a step": (peers.blocking_commit, ("mcp", "noop")),
    "One aiosqlite commit a step": (peers.one_commit, tuple(SCENARIOS)),
    "LangGraph, async": (peers.langgraph_async, tuple(SCENARIOS)),
    "LangGraph, sync": (peers.langgraph_sync, IN_PROCESS),
    "DBOS, async": (peers.dbos_async, tuple(SCENARIOS)),
    "DBOS, sync": (peers.dbos_sync, IN_PROCESS),
}

Row = tuple[str, str, float, float]
"""What was measured, the figures behind it, the ratio or amount, and the most that the target allows."""


def apart(work: Callable[..., Coroutine[Any, Any, T]], *arguments: Any) -> T:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(run_to_end, work, *arguments).result()


def compare(scratch: Path, rounds: int) -> Iterator[Row]:
    taken: dict[tuple[str, str], list[float]] = {}
    for _ in range(rounds):
        for scenario in SCENARIOS:
            for name, (contender, scenarios) in CONTENDERS.items():
                if scenario in scenarios:
                    figure = apart(measure, contender, Path(tempfile.mkdtemp(dir=scratch)), scenario)
                    taken.setdefault((name, scenario), []).append(figure)
    medians = {key: statistics.median(figures) for key, figures in taken.items()}
    print(f"\n| Median of {rounds} | {' | '.join(SCENARIOS.values())} |\n{'|---' * 5}|")
    for name in CONTENDERS:
        cells = [f"{medians[name, each]:.2f}" if (name, each) in medians else "" for each in SCENARIOS]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    spread = sorted(ours / bare for ours, bare in zip(taken["PAWS", "mcp"], taken["Bare SDK loop", "mcp"], strict=True))
    print(f"\nRound by round, PAWS's MCP step was {spread[0]:.2f} to {spread[-1]:.2f} times the bare loop's.")

    def against(scenario: str, *rivals: str) -> tuple[str, float]:
        best = min(figure for (name, each), figure in medians.items() if each == scenario and name.startswith(rivals))
        return _ratio(medians["PAWS", scenario], best, "MB" if scenario == "disk" else "ms")

    yield "MCP step, against the bare loop", *against("mcp", "Bare"), 1.4
    yield "No-op step, against the best peer", *against("noop", "LangGraph", "DBOS"), 0.5
    yield "100 runs at once, against the best peer", *against("concurrent", "LangGraph", "DBOS"), 0.25
    yield "Disk, against DBOS", *against("disk", "DBOS"), 1


def grow(scratch: Path, rounds: int) -> Iterator[Row]:
    short, long, empty, full = (scratch / name for name in ("short", "long", "empty", "full"))
    # The short run goes before and after the long one, in case the machine's speed drifts meanwhile.
    before, ran = apart(growth.long_run, short, 10_000), apart(growth.long_run, long, 100_000)
    short_step = (before["seconds"] + apart(growth.long_run, short, 10_000)["seconds"]) / 20
    apart(growth.fill, empty, 1)
    apart(growth.fill, full, growth.STORED_RUNS)
    usual, at_length, among_many = apart(growth.status_times, empty, long, full)
    resumed, idle = apart(growth.resume, long), apart(growth.idle_cost, full)
    yield "A step of 100,000, against one of 10,000", *_ratio(ran["seconds"] / 100, short_step, "ms"), 1.2
    memory = f"{ran['megabytes']:.0f} MB running, {resumed['megabytes']:.0f} MB resuming"
    yield "Peak memory at 100,000 steps, MB", memory, max(ran["megabytes"], resumed["megabytes"]), 300
    yield "Resuming it, against running it", *_ratio(resumed["seconds"], ran["seconds"], "s"), 0.1
    yield "Status at 100,000 steps, against 10", *_ratio(at_length, usual, "ms"), 2
    yield "Status among 10,000 runs, against one", *_ratio(among_many, usual, "ms"), 2
    cpu = f"the idle server used {idle['cpu_seconds']:.2f} s of CPU in {growth.IDLE_SECONDS} s"
    yield "Processes for 10,000 waiting runs", cpu, idle["processes"], 0


def serve(scratch: Path, rounds: int) -> Iterator[Row]:
    sizes, times = apart(host.bytes_for_model, scratch / "host"), apart(host.start_times, scratch / "host")
    yield "`paws status`, against `import mcp.server`", *_ratio(times["status"], times["import"], "ms"), 0.5
    yield "`paws --help`, against `import mcp.server`", *_ratio(times["help"], times["import"], "ms"), 0.5
    yield "First `tools/list`, against an empty server", *_ratio(times["serve"], times["empty"], "ms"), 1.3
    yield "Bytes for the model, against 500 calls", *_ratio(sizes["paws"] / 1000, sizes["direct"] / 1000, "KB"), 0.05


def _ratio(ours: float, theirs: float, unit: str) -> tuple[str, float]:
    digits = 0 if theirs > 100 and ours > 20 else 2
    return f"{ours:.{digits}f} against {theirs:.{digits}f} {unit}", ours / theirs


PARTS = {"compare": compare, "grow": grow, "serve": serve}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.engine", description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append", help="run just this part")
    parser.add_argument("--rounds", type=int, default=5, help="of the comparison")
    parser.add_argument("--folder", type=Path, help="on the disk to measure; the temporary folder by default")
    given = parser.parse_args()
    packages = ", ".join(f"{name} {version(name)}" for name in ("paws-mcp", "mcp", "langgraph", "dbos", "aiosqlite"))
    print(f"{packages}, SQLite {sqlite3.sqlite_version}, Python {platform.python_version()}")
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}", flush=True
    )
    with tempfile.TemporaryDirectory(dir=given.folder) as scratch:
        rows = [row for name in given.only or PARTS for row in PARTS[name](Path(scratch), given.rounds)]
    print("\n| | Figures | Reached | Target | |\n|---|---|---|---|---|")
    for what, figures, reached, most in rows:
        print(f"| {what} | {figures} | {reached:.3g} | at most {most:g} | {'met' if reached <= most else 'MISSED'} |")


if __name__ == "__main__":
    main()
