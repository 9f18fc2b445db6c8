"""The company's data on disk, where the servers read and change it."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from benchmarks.planner.untidy import company
from benchmarks.planner.untidy.company import Record
from paws_common.places import write_atomically

State = dict[tuple[str, object], Record]
"""Every record, file and fact, by its table and its key."""

_COLUMN_TYPES = {int: "INTEGER", bool: "INTEGER", float: "REAL", str: "TEXT"}


@dataclass(frozen=True)
class World:
    folder: Path

    @property
    def office(self) -> Path:
        return self.folder / "office" / "office.json"

    @property
    def database(self) -> Path:
        return self.folder / "db" / "shop.db"

    @property
    def files(self) -> Path:
        return self.folder / "files"

    @property
    def memory(self) -> Path:
        return self.folder / "memory" / "memory.jsonl"

    @property
    def forms(self) -> Path:
        return self.folder / "forms.json"

    @property
    def browser_output(self) -> Path:
        return self.folder / "browser"

    def reset(self) -> None:
        """The top folders stay, since a running server's sandbox holds on to them."""
        for folder in (self.office.parent, self.database.parent, self.memory.parent, self.files, self.browser_output):
            folder.mkdir(parents=True, exist_ok=True)
        self.office.write_text(json.dumps(company.OFFICE), encoding="utf-8")
        write_atomically(self.forms, b"[]")
        self._reset_database()
        self._reset_files()
        graph: list[Record] = [
            {"type": "entity", "name": name, "entityType": kind, "observations": observations}
            for name, (kind, observations) in company.ENTITIES.items()
        ]
        graph += [{"type": "relation", "from": a, "relationType": how, "to": b} for a, how, b in company.RELATIONS]
        self.memory.write_text("\n".join(map(json.dumps, graph)), encoding="utf-8")

    def _reset_database(self) -> None:
        self.database.unlink(missing_ok=True)
        with closing(sqlite3.connect(self.database)) as db, db:
            for table, rows in company.DATABASE.items():
                columns = [f"{name} {_COLUMN_TYPES[type(value)]}" for name, value in rows[0].items() if name != "id"]
                db.execute(f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, {', '.join(columns)})")
                db.executemany(f"INSERT INTO {table} VALUES ({', '.join(f':{name}' for name in rows[0])})", rows)

    def _reset_files(self) -> None:
        for path in self.files.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        for name, text in company.FILES.items():
            (self.files / name).parent.mkdir(parents=True, exist_ok=True)
            (self.files / name).write_bytes(text.encode())

    def state(self) -> State:
        tables: dict[str, list[Record]] = json.loads(self.office.read_bytes())
        with closing(sqlite3.connect(self.database)) as db:
            db.row_factory = sqlite3.Row
            for (table,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall():
                tables[table] = [dict(row) for row in db.execute(f'SELECT rowid AS id, * FROM "{table}"')]
        state: State = {(table, row["id"]): row for table, rows in tables.items() for row in rows}
        state |= {("forms", number): form for number, form in enumerate(json.loads(self.forms.read_bytes()))}
        for path in filter(Path.is_file, self.files.rglob("*")):
            name = path.relative_to(self.files).as_posix()
            state["files", name] = {"id": name, "text": path.read_bytes().decode(errors="replace")}
        for node in map(json.loads, self.memory.read_text(encoding="utf-8").splitlines()):
            if node["type"] == "relation":
                said = f"{node['from']} {node['relationType']} {node['to']}"
                state["relations", said] = {"id": said}
                continue
            state["entities", node["name"]] = {"id": node["name"], "type": node["entityType"]}
            for text in node["observations"]:
                state["observations", (node["name"], text)] = {"entity": node["name"], "text": text}
        return state
