"""Writing PAWS's entry into a host's settings."""

import os
import sys
from pathlib import Path
from typing import Any

from paws.config.home import Home
from paws.security.grants import usual_results_folder
from paws.service.granting import grant_folder
from paws.service.install.hosts import Host
from paws.service.install.importing import import_servers
from paws.service.install.settings_file import SettingsFile
from paws_schemas.errors import PawsError

ENTRY_NAME = "paws"
_OF_ANOTHER_TRANSPORT = ("type", "url", "serverUrl", "headers")


def install(host: Host, *, with_servers: bool = False) -> list[str]:
    """Gives what was done, a line at a time. Both files are read before either is written."""
    settings = SettingsFile(host.file, host.section)
    entry = _entry(host, settings.servers.get(ENTRY_NAME))
    settings.set_server(ENTRY_NAME, entry)
    home = Home.locate(entry.get("env", {}).get("PAWS_HOME"))
    imported = _import(settings, home) if with_servers else []
    if settings.changed:
        told = [f"Added PAWS to {host.file}.", *_about(settings.save()), f"Quit {host.title} and start it again."]
    else:
        told = [f"PAWS is already in {host.file}."]
    if not host.allows_comments and not settings.is_plain_json:
        told.append(f"Warning: {host.title} reads only plain JSON. Take the comments and last commas out of that file.")
    return [*imported, _grant_results_folder(home), *told]


def _grant_results_folder(home: Home) -> str:
    folder = usual_results_folder()
    try:
        return f"{grant_folder(home, folder, write=True)} Put your files there, and look there for results."
    except PawsError as error:
        return f"Warning: {folder} was not granted, so PAWS will ask before it saves a result. {error}"


def _entry(host: Host, earlier: Any) -> dict[str, Any]:
    """Settings that the user added to an earlier entry, such as keys, are kept."""
    kept = earlier if isinstance(earlier, dict) else {}
    entry = {key: value for key, value in kept.items() if key not in _OF_ANOTHER_TRANSPORT}
    if host.names_the_type:
        entry["type"] = "stdio"
    # The interpreter's link is not followed, or it would leave its environment. -P keeps the host's working folder,
    # which may hold a `paws` of its own, off the module path.
    entry |= {"command": str(Path(sys.executable).absolute()), "args": ["-P", "-m", "paws", "serve"]}
    env = dict(entry["env"]) if isinstance(entry.get("env"), dict) else {}
    # A host is not started from the user's shell, and so would not find the same home.
    if os.environ.get("PAWS_HOME") or (os.environ.get("XDG_DATA_HOME") and "PAWS_HOME" not in env):
        env["PAWS_HOME"] = str(Home.locate().root)
    entry.pop("env", None)
    return entry | ({"env": env} if env else {})


def _import(settings: SettingsFile, home: Home) -> list[str]:
    home.prepare()
    config = SettingsFile(home.config, "mcpServers")
    if "servers" in config.value:
        config = SettingsFile(home.config, "servers")
    told = list(import_servers(settings.servers, config)) or ["The host has no other servers to import."]
    if config.changed:
        told += [f"The imported servers are in {home.config}; `paws doctor` tries each.", *_about(config.save())]
    return told


def _about(backup: Path | None) -> list[str]:
    return [f"The file as it was is kept as {backup.name}."] if backup else []
