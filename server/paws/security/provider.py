"""The Provider: gives `${NAME}` its value, from the vault and then the environment, and masks it from then on."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel

from paws.config.home import Home
from paws.security.masking import Masker
from paws.security.vault import NAME, OAUTH_PREFIX, Vault
from paws.security.vault_key import KEY_VARIABLE
from paws_schemas.config import Config
from paws_schemas.errors import ConfigError

REFERENCE = re.compile(rf"\$\{{({NAME})\}}")
USUAL_KEYS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY", "PAWS_TOKEN", KEY_VARIABLE)

# These describe the machine and are in its paths. Masked, they would make those paths unusable as arguments.
_ABOUT_THE_MACHINE = re.compile(r"HOME|USER(NAME|PROFILE)?|LOGNAME|HOSTNAME|PWD|SHELL|LANG|LC_\w+|TZ|(PYTHON)?PATH")
_CREDENTIAL_SETTING = re.compile(r"(key|token|secret|password|passwd|authorization|cookie)$", re.IGNORECASE)
_SCHEME_WORD = re.compile(r"^(Bearer|Basic|Token) +", re.IGNORECASE)


def names_in(value: Any) -> list[str]:
    """The `${NAME}`s in any part of the configuration, each once, in order."""
    return list(dict.fromkeys(name for _, text in _settings(value) for name in REFERENCE.findall(text)))


def _settings(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, BaseModel | Mapping):
        for name, item in dict(value).items():
            yield from _settings(item, str(name))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _settings(item, key)


class Provider:
    """Looks secrets up, and owns the `Masker` that hides them."""

    def __init__(self, home: Home, environ: Mapping[str, str] | None = None) -> None:
        self._home = home
        self._environ = os.environ if environ is None else environ
        self.vault = Vault(home, self._environ)
        self.masker = Masker()

    def lookup(self, name: str) -> str | None:
        """An empty variable counts as missing. Raises ConfigError if the name is in a vault that does not open."""
        if name.startswith(OAUTH_PREFIX):
            return None
        inherited = self._from_environment(name)
        stored = self.vault.get(name)
        if stored is not None:
            self._mask(name, stored)
        return stored or inherited

    def expand(self, text: str) -> str:
        return REFERENCE.sub(lambda reference: self._require(reference[1]), text)

    def mask_configured(self, config: Config) -> None:
        """Mask every secret that could turn up, so that what is masked does not depend on what has started."""
        vault_opens = True
        for name in dict.fromkeys((*names_in(config), *USUAL_KEYS)):
            self._from_environment(name)
            try:
                if vault_opens:
                    self.lookup(name)
            except ConfigError as error:
                # What cannot be read cannot leak, and whoever needs it is told why. A silent keyring is asked once.
                vault_opens = error.code != "vault_locked"
        # A block pasted from another host holds its keys in the clear.
        for key, text in _settings(config):
            if _CREDENTIAL_SETTING.search(key) and not REFERENCE.search(text) and not _is_a_path(text):
                self._mask(key, _SCHEME_WORD.sub("", text))

    def _require(self, name: str) -> str:
        value = self.lookup(name)
        if value is None:
            raise ConfigError(
                "missing_secret",
                f"The configuration names ${{{name}}}, which is neither in the vault nor in the environment.",
                f"Store it with `paws secret set {name}`.",
            )
        return value

    def _from_environment(self, name: str) -> str | None:
        value = self._environ.get(name) or None
        if value and not _ABOUT_THE_MACHINE.fullmatch(name) and not _is_a_path(value):
            self._mask(name, value)
        return value

    def _mask(self, name: str, value: str) -> None:
        # Every file of every run has this in its path, so no step could use another's file.
        if value not in str(self._home.workspaces):
            self.masker.add(name, value)


def _is_a_path(value: str) -> bool:
    return os.path.isabs(value) and os.path.exists(value)
