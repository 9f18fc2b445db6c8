"""The token that a client of the network transports must show."""

import os
import secrets

from filelock import FileLock

from paws.config.home import Home
from paws.security.vault import Vault
from paws_schemas.errors import ConfigError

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
