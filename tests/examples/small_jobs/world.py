"""The files of four small jobs. Each job is also done by the plain Python script of its name, which judges its plan."""

import csv
import json
import random
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

FOLDER = Path(__file__).parent
ZONE = "Europe/Berlin"
JOBS = ("move_meeting", "free_half_hour", "rename_invoices", "top_customers")


def prepare(folder):
    for name in ("calendar", "invoices", "shop"):
        (folder / name).mkdir(parents=True)
    today = datetime.now(ZoneInfo(ZONE)).replace(hour=0, minute=0, second=0, microsecond=0, tzinfo=None)
    meetings = [
        ("Lunch", 24 + 12.5, 1),
        ("Stand-up", 24 + 9, 0.25),
        ("Night shift", 22, 10.75),
        ("Hiring", 24 + 9.5, 1.25),
        ("Design", 24 + 10.75, 0.75),
        ("Dentist", 11.5, 1),
        ("Budget review", 72 + 22.75, 1),
    ]
    with closing(sqlite3.connect(folder / "calendar" / "calendar.db")) as db, db:
        db.execute("create table meetings (id integer primary key, title text, starts text, ends text)")
        for title, start, hours in meetings:
            times = [str(today + timedelta(hours=each)) for each in (start, start + hours)]
            db.execute("insert into meetings (title, starts, ends) values (?, ?, ?)", (title, *times))
    for name in ("ACME Corp. - 5 March 2026", "Müller & Söhne - 28 February 2026", "Blue Café - 11 December 2025"):
        (folder / "invoices" / f"{name}.pdf").write_text(f"%PDF-1.4 {name}", encoding="utf-8")
    (folder / "invoices" / "notes.txt").write_text("Not an invoice", encoding="utf-8")
    chance = random.Random(1)
    orders = [(n, chance.randint(1, 500), f"{chance.randint(100, 99_999) / 100:.2f}") for n in range(1, 5001)]
    _write(folder / "shop" / "orders.csv", [("id", "customer_id", "amount"), *orders])
    _write(folder / "shop" / "customers.csv", [("id", "name"), *((n, f"Firm {n:03} Ltd") for n in range(1, 501))])


def faults(job, before, after, results):
    """What is wrong, given a copy of the files as they were `before` the plan ran. That copy is changed."""
    command = [sys.executable, "-X", "utf8", str(FOLDER / f"{job}.py")]
    printed = subprocess.run(command, cwd=before, capture_output=True, encoding="utf-8", check=True).stdout
    found = [] if _state(before) == _state(after) else [f"The files are {_state(after)}, not {_state(before)}"]
    said = json.dumps(results, ensure_ascii=False)
    if job == "free_half_hour" and not re.search(printed[:16].replace(" ", "[ T]"), said):
        found.append(f"The results do not name {printed}")
    if job == "top_customers" and _rows(results.get("table", "")) != _rows(printed):
        found.append(f"The table is not\n{printed}")
    return found


def copy_of(folder):
    return Path(shutil.copytree(folder, folder.with_name(f"{folder.name}-before")))


def _write(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def _state(folder):
    with closing(sqlite3.connect(folder / "calendar" / "calendar.db")) as db:
        meetings = db.execute("select * from meetings").fetchall()
    return meetings, {file.name: file.read_bytes() for file in (folder / "invoices").iterdir()}


def _rows(table):
    rows = re.findall(r"(Firm \d+ Ltd) *\| *([\d,.]+) *\| *([\d.]+)", str(table))
    return [(name, float(total.replace(",", "")), float(share)) for name, total, share in rows]
