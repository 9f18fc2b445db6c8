"""The tools' own record of what they were asked to do, read as it grows."""

import json
from pathlib import Path
from typing import Any

from benchmarks.chaos.tools_server import note

Record = dict[str, Any]


class Ledger:
    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        self.path = path
        self._records: list[Record] = []
        self._read_bytes = 0

    def read(self) -> list[Record]:
        with self.path.open("rb") as file:
            file.seek(self._read_bytes)
            *lines, _ = file.read().split(b"\n")
        self._read_bytes += sum(len(line) + 1 for line in lines)
        self._records += map(json.loads, lines)
        return self._records

    def effect_of(self, label: str) -> Record | None:
        return next((each for each in self.read() if each["event"] == "effect" and each["label"] == label), None)

    def note_question(self, label: str, question: str) -> None:
        """The host was asked about a call in doubt, and is about to allow one more."""
        note(str(self.path), event="allowed", label=label, question=question)
