"""The configuration that the jobs are done with. `.ci/parts` installs the servers that others wrote."""

import sys
from pathlib import Path
from typing import Any

from benchmarks.planner.untidy.world import World
from tests.support.real_servers import npm_server, playwright_server, sqlite_server


def office_server(world: World) -> dict[str, Any]:
    arguments = [str(Path(__file__).with_name("office.py")), str(world.office)]
    return {"command": sys.executable, "args": arguments, "folders": {"write": [str(world.office.parent)]}}


def configuration(world: World) -> dict[str, Any]:
    memory = {"env": {"MEMORY_FILE_PATH": str(world.memory)}, "folders": {"write": [str(world.memory.parent)]}}
    # This server does not say which of its tools only read, and does not know the newest protocol.
    sqlite = {"readOnlyTools": ["read_query", "list_tables", "describe_table"], "mode": "legacy"}
    servers = {
        "office": office_server(world),
        "db": sqlite_server(world.database, **sqlite),
        "fs": npm_server("filesystem", str(world.files)),
        "memory": npm_server("memory", **memory),
        "browser": playwright_server(world.browser_output),
        **{name: {"disabled": True} for name in ("comfyui", "gemini")},
    }
    # No planner, so that a run is not rescued by a model other than the one being measured.
    models = {"planner": None}
    return {"mcpServers": servers, "folders": {"write": [str(world.files)]}, "models": models, "openPage": False}
