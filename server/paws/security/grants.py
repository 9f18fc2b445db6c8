"""What the configuration gives one extension. The check before a call and the sandbox both start from this."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from paws.config.configuration import chosen_folder
from paws_schemas.config import Config, ServerConfig
from paws_schemas.errors import UsageError

SCRIPT_SUFFIXES = frozenset({".py", ".pyz", ".js", ".mjs", ".cjs", ".ts", ".mts", ".sh", ".rb", ".php", ".jar", ".dll"})
OPTION_PREFIX = re.compile(r"^--?[\w-]+=")
_DRIVE_AFTER_SLASH = re.compile(r"^/(?=[A-Za-z]:)")


@dataclass(frozen=True)
class Grants:
    read: list[Path]
    write: list[Path]
    programs: list[Path]
    """Scripts and programs named in `args`. An extension runs them and may not change them."""
    named: list[Path]
    """The other paths in `args`, to read and to write. They need not exist."""


def grants_for(server: ServerConfig, config: Config) -> Grants:
    read = folder_paths([*config.folders.read, *server.folders.read])
    write = folder_paths([*config.folders.write, *server.folders.write])
    if server.access == "read-only":
        read, write = read + write, []
    base = starting_folder(server)
    paths = [path for argument in server.args if (path := _path_in(argument, base))]
    programs = [path for path in paths if _is_program(path)]
    return Grants(read, write, programs, [path for path in paths if path not in programs])


def results_folder(config: Config) -> Path | None:
    """Where the user expects what a job makes: the folder chosen in the bundle's settings, or ~/PAWS, if granted."""
    folder = chosen_folder() or usual_results_folder()
    return (
        folder
        if any(folder.resolve().is_relative_to(each.resolve()) for each in folder_paths(config.folders.write))
        else None
    )


def usual_results_folder() -> Path:
    return Path.home() / "PAWS"


def check_workspace(workspace: Path) -> None:
    """A shared extension can write beside the runs' folders, and a link in place of one would grant where it leads."""
    if workspace.is_symlink():
        raise UsageError(
            "workspace_replaced",
            f"The run's workspace, {workspace}, has been replaced by a link.",
            "Put the folder back, or start a new run.",
        )


def folder_paths(folders: Iterable[str]) -> list[Path]:
    return [absolute(folder) for folder in folders if folder.strip() and "\0" not in folder]


def absolute(text: str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(os.path.expandvars(text))))


def starting_folder(server: ServerConfig) -> Path | None:
    """The entry's `cwd`; or our own, if an argument such as `server.py` or `./data` makes sense only from here."""
    if server.cwd:
        return absolute(server.cwd)
    for argument in server.args:
        text = OPTION_PREFIX.sub("", argument)
        if not os.path.isabs(text) and ("." in text or "/" in text) and os.path.exists(text):
            return Path.cwd()
    return None


def file_uri_path(uri: str) -> str:
    """The path that a `file:` URI names. One on another host stays a `//host/…` path, which no grant covers."""
    try:
        parts = urlsplit(uri)
    except ValueError:
        return uri
    path = unquote(parts.path)
    if parts.netloc.lower() not in ("", "localhost"):
        return f"//{parts.netloc}{path}"
    return _DRIVE_AFTER_SLASH.sub("", path) if os.name == "nt" else path


def _path_in(argument: str, base: Path | None) -> Path | None:
    text = OPTION_PREFIX.sub("", argument)
    if text.startswith("file:"):
        text = file_uri_path(text)
    text = os.path.expanduser(os.path.expandvars(text.removeprefix("sqlite:///")))
    if not text or "\0" in text:
        return None
    if os.path.isabs(text):
        path = Path(os.path.abspath(text))
        # `/mcp` or `/api/v1` is a route, not a file that is still to be made.
        to_be_made = path.parent != path.parent.parent and os.path.isdir(path.parent)
        return path if to_be_made or os.path.exists(path) else None
    return Path(os.path.abspath(base / text)) if base and os.path.exists(base / text) else None


def _is_program(path: Path) -> bool:
    if os.path.isdir(path):
        return False
    return path.suffix in SCRIPT_SUFFIXES or (path.parent.name == "bin" and os.access(path, os.X_OK))
