"""Starting a part of PAWS in a process that outlives this one."""

import os
import subprocess
import sys
from pathlib import Path

from paws.config.home import Home

LARGEST_LOG_BYTES = 1_000_000


def start_detached(home: Home, log: Path, module: str, *arguments: str, heard: bool = False) -> subprocess.Popen[bytes]:
    """Outside Windows, `module` must fork at once. If `heard`, its standard output is a pipe for the caller to read."""
    mode = "wb" if log.exists() and log.stat().st_size > LARGEST_LOG_BYTES else "ab"
    with log.open(mode) as output:

        def start(flags: int = 0) -> subprocess.Popen[bytes]:
            return subprocess.Popen(
                [sys.executable, "-P", "-m", module, *arguments],
                env={**os.environ, "PAWS_HOME": str(home.root)},
                cwd=home.root,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE if heard else output,
                stderr=output,
                start_new_session=True,
                creationflags=flags,
            )

        if sys.platform == "win32":
            detached = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
            try:
                process = start(detached | subprocess.CREATE_BREAKAWAY_FROM_JOB)
            except OSError:  # the host's job does not let its members go
                process = start(detached)
        else:
            process = start()
            process.wait()  # only for its fork
    return process
