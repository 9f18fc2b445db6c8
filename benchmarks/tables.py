"""Sums a CSV file by customer, as whole processes: a plain script, then each of two plans. On Linux or macOS."""

import argparse
import csv
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import psutil

SCRIPT = """
import collections, csv, decimal, sys
totals = collections.defaultdict(decimal.Decimal)
with open(sys.argv[1], newline="", encoding="utf-8") as file:
    for row in csv.DictReader(file):
        totals[row["customer"]] += decimal.Decimal(row["amount"])
with open(sys.argv[2], "w", newline="", encoding="utf-8") as file:
    csv.writer(file).writerows([("customer", "total"), *totals.items()])
"""
HEADER = "PROVIDER\n  data: execute\nUSER INPUTS\n  resource orders: required\nWORKFLOW LOGIC\n"
PLANS = {
    "sql": """
Step 1: Add up
  USE data.sql
  WITH query: "select customer, sum(amount) as total from orders group by 1", tables: {orders: orders}, output: "t.csv"
  SAVE AS report
RESULT report: report
""",
    "parse_csv, group and sum": """
Step 1: Read
  USE data.parse_csv
  WITH path: orders
  SAVE AS rows
Step 2: Group
  USE data.group
  WITH items: rows, by: "customer"
  SAVE AS customers
Step 3: Add up each
  FOR EACH customer IN customers
    Step 3.1: Add
      USE data.sum
      WITH items: customer.items, field: "amount"
      SAVE AS total
    COLLECT {customer: customer.key, total: total} AS totals
  END
Step 4: Save
  USE data.write_csv
  WITH path: "t.csv", items: totals
  SAVE AS report
RESULT report: report
""",
}
CUSTOMERS = 500


def write_orders(path: Path, rows: int) -> None:
    draw = random.Random(1)
    with path.open("w", encoding="utf-8") as file:
        file.write("id,customer,date,product,quantity,amount\n")
        for number in range(rows):
            day = f"2026-{draw.randint(1, 12):02}-{draw.randint(1, 28):02}"
            bought = f"Product {draw.randrange(90)},{draw.randint(1, 9)},{draw.randrange(100_000) / 100:.2f}"
            file.write(f"{number},Customer {draw.randrange(CUSTOMERS)},{day},{bought}\n")


class Cost(NamedTuple):
    """Of a process together with its children."""

    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(command: list[str], folder: Path) -> tuple[Cost, str]:
    """Also gives what it printed."""
    with tempfile.TemporaryFile("w+", encoding="utf-8") as printed:
        started, peak, cpu = time.perf_counter(), 0, {}
        env = os.environ | {"PAWS_HOME": str(folder / "home")}
        process = psutil.Popen(command, stdout=printed, stderr=subprocess.DEVNULL, env=env)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
                cpu |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
            with suppress(psutil.TimeoutExpired):
                process.wait(0.1)
        cost = Cost(time.perf_counter() - started, sum(cpu.values()), peak / 1e6)
        printed.seek(0)
        if process.returncode:
            sys.exit(f"{' '.join(command)} failed: {printed.read()}")
        return cost, printed.read()


def totals_in(path: Path) -> dict[str, Decimal]:
    with path.open(encoding="utf-8", newline="") as file:
        return {row["customer"]: Decimal(row["total"]) for row in csv.DictReader(file)}


def compare(folder: Path, rows: int, plans: list[str], rounds: int) -> None:
    orders, expected = folder / "orders.csv", folder / "expected.csv"
    write_orders(orders, rows)
    taken: dict[str, list[Cost]] = {name: [] for name in ("A plain script", *plans)}
    for _ in range(rounds):
        taken["A plain script"].append(measure([sys.executable, "-c", SCRIPT, str(orders), str(expected)], folder)[0])
        for name in plans:
            (folder / "plan.aol").write_text(HEADER + PLANS[name], encoding="utf-8")
            run = [
                sys.executable,
                "-m",
                "paws",
                "run",
                str(folder / "plan.aol"),
                "--input",
                f"orders={orders}",
                "--json",
            ]
            cost, printed = measure(run, folder)
            if totals_in(Path(json.loads(printed)["results"]["report"]["path"])) != totals_in(expected):
                sys.exit(f"The totals by {name} are wrong.")
            taken[name].append(cost)
    medians = {name: Cost(*map(statistics.median, zip(*costs, strict=True))) for name, costs in taken.items()}
    script = medians["A plain script"]
    for name, cost in medians.items():
        times = (f"{own:.1f} | {own / plain:.1f}" for own, plain in zip(cost[:2], script, strict=False))
        print(f"| {rows:,} | {name} | {' | '.join(times)} | {cost.megabytes:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000, help="sql is also given ten times as many")
    parser.add_argument("--rounds", type=int, default=3)
    chosen = parser.parse_args()
    print(f"| Rows | By | Seconds | × the script | CPU seconds | × the script | MB |\n|---:|---{'|---:' * 5}|")
    with tempfile.TemporaryDirectory() as folder:
        compare(Path(folder), chosen.rows, list(PLANS), chosen.rounds)
        compare(Path(folder), 10 * chosen.rows, ["sql"], chosen.rounds)


if __name__ == "__main__":
    main()
