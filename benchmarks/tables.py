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


def measure(command: list[str], folder: Path) -> tuple[float, float, str]:
    """Seconds, the most megabytes that it and its children held together, and what it printed."""
    with tempfile.TemporaryFile("w+", encoding="utf-8") as printed:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(command, stdout=printed, env=os.environ | {"PAWS_HOME": str(folder / "home")})
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.1)
        seconds = time.perf_counter() - started
        printed.seek(0)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command, printed.read())
        return seconds, peak / 1e6, printed.read()


def totals_in(path: Path) -> dict[str, Decimal]:
    with path.open(encoding="utf-8", newline="") as file:
        return {row["customer"]: Decimal(row["total"]) for row in csv.DictReader(file)}


def compare(folder: Path, rows: int, plans: list[str], rounds: int) -> None:
    orders, expected = folder / "orders.csv", folder / "expected.csv"
    write_orders(orders, rows)
    taken: dict[str, list[tuple[float, float]]] = {name: [] for name in ("A plain script", *plans)}
    for _ in range(rounds):
        taken["A plain script"].append(measure([sys.executable, "-c", SCRIPT, str(orders), str(expected)], folder)[:2])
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
            seconds, megabytes, printed = measure(run, folder)
            if totals_in(Path(json.loads(printed)["results"]["report"]["path"])) != totals_in(expected):
                sys.exit(f"The totals by {name} are wrong.")
            taken[name].append((seconds, megabytes))
    script = statistics.median(seconds for seconds, _ in taken["A plain script"])
    for name, figures in taken.items():
        seconds, megabytes = statistics.median(each[0] for each in figures), max(each[1] for each in figures)
        print(f"| {rows:,} | {name} | {seconds:.1f} | {seconds / script:.1f} | {megabytes:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000, help="sql is also given ten times as many")
    parser.add_argument("--rounds", type=int, default=3)
    chosen = parser.parse_args()
    print("| Rows | By | Seconds | Times the script | MB |\n|---:|---|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as folder:
        compare(Path(folder), chosen.rows, list(PLANS), chosen.rounds)
        compare(Path(folder), 10 * chosen.rows, ["sql"], chosen.rounds)


if __name__ == "__main__":
    main()
