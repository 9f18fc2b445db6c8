"""Finds an extension's program, and chooses what it inherits of the environment."""

import os
import re
import shutil
import sys
from functools import cache
from pathlib import Path

from paws_schemas.errors import ConfigError

# fmt: off
BASIC_VARIABLES = (
    "HOME", "LANG", "LC_ALL", "LC_CTYPE", "LOGNAME", "SHELL", "TERM", "TZ", "USER",
    "APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROCESSOR_ARCHITECTURE", "PROGRAMDATA",
    "PROGRAMFILES", "PROGRAMFILES(X86)", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "USERNAME", "USERPROFILE", "WINDIR",
)
PROXY_VARIABLES = (
    "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy",
)
CERTIFICATE_VARIABLES = (
    "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "PIP_CERT",
    "GIT_SSL_CAINFO",
)
# A desktop host does not give PAWS the shell's PATH.
USUAL_PLACES = (
    "~/.local/bin", "~/.cargo/bin", "~/.volta/bin", "~/.bun/bin", "~/.deno/bin", "~/go/bin", "~/.asdf/shims",
    "~/.local/share/mise/shims", "~/AppData/Roaming/npm", "C:/Program Files/nodejs", "/opt/homebrew/bin",
    "/home/linuxbrew/.linuxbrew/bin", "/usr/local/bin", "/usr/bin", "/bin", "/snap/bin",
)
# fmt: on
INSTALL_HINTS = {"uvx": "uv", "uv": "uv", "npx": "Node.js", "node": "Node.js", "docker": "Docker"}


def find_program(name: str, command: str, cwd: str | None, path: str | None) -> str:
    """The absolute path, with links left as they are: a virtual environment's python is a link."""
    command = os.path.expanduser(command)
    if not os.path.dirname(command):
        found = shutil.which(command, path=os.pathsep.join(filter(None, (path, _search_path()))))
    else:
        placed = os.path.join(cwd or "", command)
        found = shutil.which(placed) if os.path.isabs(placed) else None
    if found:
        return os.path.abspath(found)
    cause, hint = "was not found", f"Install {INSTALL_HINTS.get(command, 'it')}, or give its full path"
    if os.path.isabs(command) and os.path.exists(command):
        cause, hint = "is not a program that can be run", "Make it executable, or name its interpreter"
    elif " " in command and not os.path.isabs(command):
        hint = "Move its arguments to `args`, and leave only the program"
    raise ConfigError(
        "command_missing", f"The command of `{name}`, {command}, {cause}.", f"{hint} in mcpServers.{name}.command."
    )


def inherited_environment(program: str, *, network: bool) -> dict[str, str]:
    names = BASIC_VARIABLES + (PROXY_VARIABLES + CERTIFICATE_VARIABLES if network else ())
    folders = _search_path().split(os.pathsep)
    # `npx` looks for the `node` beside it.
    if os.path.dirname(program) not in folders:
        folders.insert(0, os.path.dirname(program))
    return {name: os.environ[name] for name in names if name in os.environ} | {"PATH": os.pathsep.join(folders)}


def _search_path() -> str:
    given = [folder for folder in os.environ.get("PATH", "").split(os.pathsep) if os.path.isabs(folder)]
    return os.pathsep.join(dict.fromkeys([*given, os.path.dirname(sys.executable), *_usual(os.path.expanduser("~"))]))


@cache
def _usual(user_home: str) -> list[str]:
    nvm = sorted(
        Path(user_home).glob(".nvm/versions/node/*/bin"),
        key=lambda folder: [int(number) for number in re.findall(r"\d+", folder.parent.name)],
    )
    places = [*map(str, nvm[-1:]), *(place.replace("~", user_home) for place in USUAL_PLACES)]
    return [os.path.normpath(place) for place in places if os.path.isabs(place) and os.path.isdir(place)]
