"""A worker's copies of the files that have passed through it. The one longest unused goes first."""

import os
import secrets
import shutil
import threading
from contextlib import suppress
from pathlib import Path

from paws.runtime.fleet.paths import hash_file


class Cache:
    """Blocks, and never fails: whatever it cannot give is fetched again. Workers that share a home share it."""

    def __init__(self, folder: Path, most_bytes: int) -> None:
        self._folder, self._most = folder, most_bytes
        self._trimming = threading.Lock()

    def copy_out(self, sha256: str, target: Path) -> bool:
        """A copy and not a link, since a tool may change what it is given."""
        kept = self._folder / sha256
        with suppress(OSError):
            shutil.copyfile(kept, target)
            if hash_file(target) == sha256:
                os.utime(kept)
                return True
            kept.unlink()
        return False

    def keep(self, sha256: str, source: Path) -> None:
        draft = self._folder / f"{secrets.token_hex(8)}.part"
        with suppress(OSError):
            if source.stat().st_size > self._most:
                return
            self._folder.mkdir(parents=True, exist_ok=True)
            try:
                shutil.copyfile(source, draft)
                draft.replace(self._folder / sha256)
            finally:
                draft.unlink(missing_ok=True)

    def trim(self) -> None:
        with self._trimming, suppress(OSError):
            files = []
            for entry in os.scandir(self._folder):
                with suppress(OSError):
                    files.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.path))
            total = sum(size for _, size, _ in files)
            for _, size, path in sorted(files):
                if total <= self._most:
                    break
                Path(path).unlink(missing_ok=True)
                total -= size
