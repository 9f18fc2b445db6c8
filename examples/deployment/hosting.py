"""A pretend hosting service, as an MCP server. A version whose name has `broken` in it fails its smoke test."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mcp.server import MCPServer
from mcp_types import ToolAnnotations
from pydantic import BaseModel

server = MCPServer("hosting", instructions="Deploys a web shop.", log_level="CRITICAL")


class State(BaseModel):
    live: str = "release-1"
    releases: dict[str, str] = {"release-1": "1.0"}
    made: int = 1


@contextmanager
def kept_state() -> Iterator[State]:
    """In the file that the first argument names, since PAWS ends its extensions while a run waits."""
    file = Path(sys.argv[1])
    text = file.read_text(encoding="utf-8") if file.exists() else ""
    yield (state := State.model_validate_json(text or "{}"))
    file.write_text(state.model_dump_json(), encoding="utf-8")


class Site(BaseModel):
    live: str
    version: str
    releases: list[str]


class Smoke(BaseModel):
    passed: bool
    report: str


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def status() -> Site:
    """The release that is live, its version, and all releases."""
    with kept_state() as state:
        return Site(live=state.live, version=state.releases[state.live], releases=list(state.releases))


@server.tool(annotations=ToolAnnotations(destructive_hint=False))
def create_release(version: str) -> str:
    """Upload a version, and give the new release's name. It is not live yet."""
    with kept_state() as state:
        state.made += 1
        state.releases[name := f"release-{state.made}"] = version
    return name


@server.tool(annotations=ToolAnnotations(idempotent_hint=True))
def delete_release(release: str) -> bool:
    """Delete a release that is not live."""
    with kept_state() as state:
        return release != state.live and state.releases.pop(release, None) is not None


@server.tool(annotations=ToolAnnotations(idempotent_hint=True))
def switch_traffic(release: str) -> Site:
    """Make a release the live one."""
    with kept_state() as state:
        state.live = release
    return status()


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def smoke_test() -> Smoke:
    """Try the live site."""
    broken = "broken" in status().version
    return Smoke(passed=not broken, report="The checkout page answers 500." if broken else "All pages answer.")


if __name__ == "__main__":
    server.run()
