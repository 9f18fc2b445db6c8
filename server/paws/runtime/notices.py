"""How a worker tells of a fault that it cannot put in the log, such as a full disk.

Each pool has one file of a fixed size, which is only ever written in place and so needs no free space.
"""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from paws.config.home import Home
from paws_schemas.errors import PawsError, StoreError

NOTICE_BYTES = 16_384
_RUN = "<run>"

Notices = list[tuple[str, str, str, list[str]]]
"""Each fault's code, message and hint, with the runs that it holds up."""


def notice_file(home: Home, pool: str) -> Path:
    return home.locks / f"worker-{pool}.notices"


class NoticeBoard:
    def __init__(self, home: Home, pool: str) -> None:
        self._path = notice_file(home, pool)
        self._posted = b""
        self.post({})

    def post(self, faults: Mapping[str, PawsError]) -> None:
        """Replaces whatever was posted before."""
        runs: dict[tuple[str, str, str], list[str]] = {}
        for run_id, fault in faults.items():
            runs.setdefault((fault.code, fault.message[:1000], fault.hint.replace(run_id, _RUN)), []).append(run_id)
        content = json.dumps([(*fault, ids) for fault, ids in runs.items()]).encode()
        if content != self._posted:
            with suppress(OSError), open(os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file:
                file.write(content.ljust(max(NOTICE_BYTES, os.fstat(file.fileno()).st_size)))
                file.flush()
                self._posted = content


def read_notice(home: Home, pool: str, run_id: str) -> PawsError | None:
    try:
        notices: Notices = json.loads(notice_file(home, pool).read_bytes())
    except (OSError, ValueError):  # there is none, or it is being written
        return None
    for code, message, hint, ids in notices:
        if run_id in ids:
            kind = StoreError if code.startswith("store_") else PawsError
            return kind(code, message, hint.replace(_RUN, run_id))
    return None
