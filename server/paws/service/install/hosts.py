"""Where each host keeps its MCP servers, and in what shape."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from paws_schemas.errors import UsageError
from paws_schemas.nearest import nearest

HOST_NAMES = ("claude-desktop", "claude-code", "cursor", "vscode")


@dataclass(frozen=True)
class Host:
    title: str
    file: Path
    section: str = "mcpServers"
    names_the_type: bool = True
    allows_comments: bool = False


def find_host(name: str, platform: str = sys.platform) -> Host:
    match name:
        case "claude-desktop":
            folder = _of_the_store_app(platform) or _settings_folder(platform) / "Claude"
            return Host("Claude Desktop", folder / "claude_desktop_config.json", names_the_type=False)
        case "claude-code":
            return Host("Claude Code", _folder_in("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json")
        case "cursor":
            return Host("Cursor", Path.home() / ".cursor" / "mcp.json", allows_comments=True)
        case "vscode":
            file = _settings_folder(platform) / "Code" / "User" / "mcp.json"
            return Host("VS Code", file, "servers", allows_comments=True)
    hint = f"{nearest(name, HOST_NAMES)} The hosts are {', '.join(HOST_NAMES)}.".strip()
    raise UsageError("unknown_host", f"PAWS knows no host `{name[:100]}`.", hint)


def _folder_in(variable: str, otherwise: Path) -> Path:
    return Path(os.environ.get(variable) or otherwise).expanduser()


def _settings_folder(platform: str) -> Path:
    if platform == "darwin":
        return Path.home() / "Library" / "Application Support"
    if platform == "win32":
        return _folder_in("APPDATA", Path.home() / "AppData" / "Roaming")
    return _folder_in("XDG_CONFIG_HOME", Path.home() / ".config")


def _of_the_store_app(platform: str) -> Path | None:
    """Installed as a Windows package, Claude Desktop reads a private copy of the usual folder."""
    if platform != "win32":
        return None
    packages = _folder_in("LOCALAPPDATA", Path.home() / "AppData" / "Local") / "Packages"
    return min(packages.glob("Claude_*/LocalCache/Roaming/Claude"), default=None)
