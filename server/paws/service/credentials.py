"""Credentials: the vault, logins to remote extensions, and the token of the network transports."""

import os
import secrets
from collections.abc import Callable

from filelock import FileLock

from paws.config.home import Home
from paws.security.masking import can_mask
from paws.security.vault import Vault
from paws.service.core import Service
from paws_schemas.errors import ConfigError, UsageError

TOKEN_NAME = "PAWS_TOKEN"


def bearer_token(home: Home) -> str:
    """From the environment, else from the vault, where one is put if there is none."""
    token = os.environ.get(TOKEN_NAME, "").strip() or _stored(home)
    if not (token.isascii() and token.isprintable()):
        hint = "Use only ASCII letters, digits and punctuation, or remove it and PAWS makes one."
        raise ConfigError("bad_token", f"{TOKEN_NAME} cannot be sent in an HTTP header.", hint)
    return token


def _stored(home: Home) -> str:
    home.prepare()
    vault = Vault(home)
    # Two that start at once must agree on one token.
    with FileLock(home.locks / "token.lock"):
        if not (token := (vault.get(TOKEN_NAME) or "").strip()):
            vault.set(TOKEN_NAME, token := secrets.token_hex(24))
    return token


def store_secret(home: Home, name: str, value: str) -> bool:
    """Whether it can be masked in logs."""
    Vault(home).set(name, value)
    return can_mask(value)


def secret_names(home: Home) -> list[str]:
    return Vault(home).names()


def remove_secret(home: Home, name: str) -> None:
    if not Vault(home).remove(name):
        raise UsageError("unknown_secret", f"The vault has no secret {name}.", "`paws secret list` shows those it has.")


async def login(service: Service, extension: str, open_url: Callable[[str], None]) -> None:
    from paws.client import oauth

    async with service.setup() as setup:
        await oauth.login(extension, setup.config, setup.home, setup.provider, open_url)
