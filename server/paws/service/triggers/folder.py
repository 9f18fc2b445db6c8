"""Finding the files in a watched folder that have stopped changing."""

import hashlib
import os
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

QUIET_SECONDS = 4.0  # for which a file must stay as it is
FINGERPRINT_BYTES = 65_536

# What browsers, office programs and sync tools call a file that is not the real one, or not yet.
_UNFINISHED = (".part", ".partial", ".crdownload", ".download", ".tmp", "~")
_NOT_THE_USERS = (".", "~$", "thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class Arrival:
    path: Path
    size: int
    modified: int

    @property
    def key(self) -> str:
        return ascii(f"file {self.size} {self.modified} {self.path}")

    def fingerprint(self) -> str:
        """Stays the same when the file is renamed, so a plan that renames it in place does not set itself off."""
        with self.path.open("rb") as file:
            beginning = hashlib.sha256(file.read(FINGERPRINT_BYTES)).hexdigest()
            return f"{os.fstat(file.fileno()).st_ino} {self.size} {self.modified} {beginning}"


class WatchedFolder:
    """Remembers since when each file has been as it is. A file's own time is no guide: a copy may keep an old one."""

    def __init__(self, folder: Path, pattern: str | None, closed: Path) -> None:
        self.folder, self._closed = folder, closed
        self._pattern = (pattern or "*").replace("\\", "/").casefold()
        self.recursive = "/" in self._pattern or "**" in self._pattern
        self._since: dict[Arrival, float] = {}
        self._taken: set[Arrival] = set()

    @property
    def has_more(self) -> bool:
        return len(self._since) > len(self._taken)

    def scan(self) -> list[Arrival]:
        """Those that are ready and not yet taken, oldest first. Raises OSError if the folder cannot be read."""
        found, now = list(self._files(self.folder)), time.monotonic()
        self._since = {each: self._since.get(each, now) for each in found}
        self._taken &= self._since.keys()
        ready = [each for each in found if each not in self._taken and now - self._since[each] >= QUIET_SECONDS]
        return sorted(ready, key=lambda each: (each.modified, each.path))

    def count(self) -> int:
        return sum(1 for _ in self._files(self.folder))

    def mark_taken(self, arrival: Arrival) -> None:
        self._taken.add(arrival)

    def _files(self, folder: Path) -> Iterator[Arrival]:
        names = set(os.listdir(folder))
        for name in names:
            path, folded = folder / name, name.casefold()
            # Firefox keeps an empty file under the real name while it fills `name.part`.
            if folded.startswith(_NOT_THE_USERS) or folded.endswith(_UNFINISHED) or f"{name}.part" in names:
                continue
            with suppress(OSError):
                facts = path.lstat()
                if stat.S_ISDIR(facts.st_mode) and self.recursive and path != self._closed:
                    yield from self._files(path)
                elif stat.S_ISREG(facts.st_mode) and self._matches(path):
                    yield Arrival(path, facts.st_size, facts.st_mtime_ns)

    def _matches(self, path: Path) -> bool:
        relative = path.relative_to(self.folder).as_posix().casefold()
        if "**" in self._pattern:
            return any(fnmatchcase(relative, self._pattern.replace("**/", depth)) for depth in ("", "*/"))
        return relative.count("/") == self._pattern.count("/") and fnmatchcase(relative, self._pattern)
