"""The command's side of the relay. It imports little, since it starts anew for every call."""

import json
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[3]


class RelayError(Exception):
    pass


@dataclass(frozen=True)
class Relay:
    """One session, kept by a background process: with `paws serve`, or if `direct` with the servers behind it."""

    home: Path
    direct: bool = False

    @property
    def folder(self) -> Path:
        return self.home / ("relay-direct" if self.direct else "relay")

    @property
    def address_file(self) -> Path:
        return self.folder / "address.json"

    @property
    def calls_file(self) -> Path:
        return self.folder / "calls.jsonl"

    def calls(self) -> list[dict[str, Any]]:
        """Each has `tool` (None for a listing), `arguments`, `reply`, `is_error`, and bytes `sent` and `received`."""
        if not self.calls_file.exists():
            return []
        with self.calls_file.open(encoding="utf-8") as lines:
            return [json.loads(line) for line in lines]

    def ask(self, request: dict[str, Any]) -> dict[str, Any]:
        """Gives `text` and `is_error`."""
        answer = self._exchange(request)
        if answer is None:
            self._start()
            answer = self._exchange(request)
        if answer is None:
            raise RelayError(f"The session did not start. See {self.folder / 'log.txt'}.")
        return answer

    def stop(self) -> bool:
        """Whether there was a session. Its servers have ended when this returns."""
        return self._exchange({"do": "stop"}) is not None

    def _exchange(self, request: dict[str, Any]) -> dict[str, Any] | None:
        try:
            address = json.loads(self.address_file.read_bytes())
            connection = socket.create_connection(("127.0.0.1", address["port"]))
        except (FileNotFoundError, ConnectionRefusedError):
            return None
        with connection, connection.makefile("rb") as replies:
            connection.sendall(json.dumps({**request, "token": address["token"]}).encode() + b"\n")
            if not (line := replies.readline()):
                raise RelayError(f"The session ended during the call. See {self.folder / 'log.txt'}.")
        answer: dict[str, Any] = json.loads(line)
        return answer

    def _start(self) -> None:
        from filelock import FileLock

        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / "start.lock"):
            if self._exchange({"do": "ping"}) is None:
                flags = ["--direct"] * self.direct
                start_in_background("benchmarks.planner.relay.host", self.folder / "log.txt", str(self.home), *flags)


def start_in_background(module: str, log: Path, *arguments: str) -> str:
    """Gives the line that the module prints when it is ready, or nothing if it ends first."""
    with log.open("ab") as errors:
        process = subprocess.Popen(
            [sys.executable, "-m", module, *arguments],
            cwd=ROOT,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            start_new_session=True,
        )
    assert process.stdout
    with process.stdout:
        return process.stdout.readline().decode().strip()


def totals(calls: list[dict[str, Any]]) -> dict[str, int]:
    """A host lists the tools once for a whole conversation, so that is counted apart."""
    made = [call for call in calls if call["tool"]]
    return {
        "calls": len(made),
        "bytes": sum(call["sent"] + call["received"] for call in made),
        "listing_bytes": max((call["received"] for call in calls if not call["tool"]), default=0),
    }
