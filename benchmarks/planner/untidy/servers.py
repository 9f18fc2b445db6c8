"""The configuration that the jobs are done with. `.ci/parts` installs the servers that others wrote."""

import sys
from pathlib import Path
from typing import Any

from tests.support.real_servers import npm_server, playwright_server, sqlite_server

from benchmarks.planner.untidy.world import World


def configuration(world: World) -> dict[str, Any]:
    def writing(path: Path) -> dict[str, Any]:
        return {"folders": {"write": [str(path.parent)]}}

    office = [str(Path(__file__).with_name("office.py")), str(world.office)]
    servers = {
        "office": {"command": sys.executable, "args": office, **writing(world.office)},
        # This server does not say which of its tools only read, and does not know the newest protocol.
        "db": sqlite_server(
            world.database, readOnlyTools=["read_query", "list_tables", "describe_table"], mode="legacy"
        ),
        "fs": npm_server("filesystem", str(world.files)),
        "memory": npm_server("memory", env={"MEMORY_FILE_PATH": str(world.memory)}, **writing(world.memory)),
        "browser": playwright_server(world.browser_output),
    }
    # No planner, so that a run is not rescued by a model other than the one being measured.
    models = {"planner": None}
    return {"mcpServers": servers, "folders": {"write": [str(world.files)]}, "models": models, "openPage": False}
