"""Telling from a server's tools that it keeps a session from one call to the next."""

import re
from collections.abc import Iterable

from paws_schemas.config import ServerConfig

_BROWSER = re.compile(r"(browser|puppeteer|playwright|selenium|stagehand)_|navigate(_page|_to)?$|start_browser")
_SHELL_OR_NOTEBOOK = re.compile(
    r"(^|_)(bash|shell|terminal|repl|tmux|kernel|notebook)(_|$)|(execute|run)_\w*cell|interact_with_process"
    r"|(start|create|open|new)_session|change_directory"
)


def keeps_a_session(tools: Iterable[str]) -> bool:
    return any(_BROWSER.match(name) or _SHELL_OR_NOTEBOOK.search(name) for name in map(_plain, tools))


def is_exclusive(entry: ServerConfig, tools: Iterable[str]) -> bool:
    """Whether two of it cannot run at once. A browser's profile on disk can be open only once."""
    if entry.exclusive is not None:
        return entry.exclusive
    has_profile = "--isolated" not in entry.args or any("user-data-dir" in each for each in entry.args)
    return has_profile and any(_BROWSER.match(name) for name in map(_plain, tools))


def _plain(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[-.]", "_", name).lower()
