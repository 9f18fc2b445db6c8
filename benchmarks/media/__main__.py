"""python -m benchmarks.media: one `paws run` of each example, with every process of it watched."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from benchmarks.media import film

EXAMPLES = Path(__file__).parents[2] / "examples"
SAMPLE_SECONDS = 0.25


def measure(example: str, home: Path, *options: str) -> dict[str, Any]:
    """Prints a row of the table, and gives the results."""
    command = [str(Path(sys.executable).with_name("paws")), "run", str(EXAMPLES / example / f"{example}.aol"), "--json"]
    before = sum(psutil.Process().cpu_times()[2:4])
    cpu: dict[psutil.Process, float] = {}
    largest, started = 0, time.perf_counter()
    with tempfile.TemporaryFile() as output:
        run = psutil.Popen(
            [*command, *options], env={**os.environ, "PAWS_HOME": str(home)}, stdout=output, stderr=subprocess.DEVNULL
        )
        while run.poll() is None:
            for process in [run, *run.children(recursive=True)]:
                with suppress(psutil.Error):
                    cpu[process] = sum(process.cpu_times()[:2])
                    largest = max(largest, process.memory_info().rss)
            time.sleep(SAMPLE_SECONDS)
        seconds = time.perf_counter() - started
        output.seek(0)
        status = json.load(output)
    if status.get("state") != "succeeded":
        raise SystemExit(f"The {example} did not succeed: {status}")
    made = "; ".join(_describe(each) for each in status["results"].values() if isinstance(each, dict))
    # Sampling misses short processes, and the system counts only those that were waited for.
    spent = max(sum(cpu.values()), sum(psutil.Process().cpu_times()[2:4]) - before)
    name = " ".join([example, *options])
    print(f"| {name} | {made} | {seconds:.0f} s | {spent:.0f} s | {largest / 1e6:.0f} MB |", flush=True)
    return dict(status["results"])


def _describe(file: dict[str, object]) -> str:
    return ", ".join(f"{name} {file[name]}" for name in ("name", "duration", "pages", "size") if name in file)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.media", description=__doc__)
    parser.add_argument("--only", choices=["demo", "book", "film"], action="append", help="run just this example")
    parser.add_argument("--home", type=Path, required=True, help="the PAWS_HOME to use, which keeps what is made")
    given = parser.parse_args()
    print(f"{os.cpu_count()} cores, load {psutil.getloadavg()[0]:.1f}")
    print("| Example | Result | Wall time | CPU time | Largest process |\n|---|---|---|---|---|")
    for example in given.only or ["demo", "book", "film"]:
        results = measure(example, given.home.resolve())
        if example == "film":
            measure(example, given.home.resolve(), "--input", "draft=true")
            made = Path(results["film"]["path"])
            print("| speech and encoding alone | | {:.0f} s | {:.0f} s | |".format(*film.floor(made)), flush=True)
            print(film.narration(made))


if __name__ == "__main__":
    main()
