"""`paws login NAME`, and the tokens that it leaves in the vault. The SDK runs the flow and refreshes them."""

import asyncio
import json
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import httpx2
from filelock import FileLock
from mcp.client.oauth import OAuthApp, OAuthError, PreRegistrationRequiredError, StoreKey, authorize_in_browser

from paws.client.bundled import effective_servers
from paws.client.http import Remote
from paws.client.launching import Launcher
from paws.config.home import Home
from paws.security.provider import Provider
from paws.security.vault import LOCK_SECONDS, OAUTH_PREFIX
from paws_schemas.config import Config
from paws_schemas.errors import ConfigError, PawsError, UsageError
from paws_schemas.nearest import nearest

CLIENT_NAME = "PAWS"
USER = "local"
SECRET_FIELDS = ("access_token", "refresh_token", "id_token", "client_secret", "registration_access_token")


async def login(name: str, config: Config, home: Home, provider: Provider, open_url: Callable[[str], None]) -> None:
    """`open_url` shows the user a page. This returns once they have agreed there."""
    servers = effective_servers(config)
    if name not in servers:
        hint = nearest(name, servers) or f"Add it to mcpServers in {home.config}."
        raise UsageError("unknown_extension", f"There is no extension `{name}`.", hint)
    launcher = Launcher(name, servers[name], config, home, provider)
    if not launcher.entry.url:
        hint = "Give it its secret with `paws secret set`, and name that in its `env`."
        raise UsageError("login_not_needed", f"`{name}` has no `url`, so there is nothing to log in to.", hint)
    if _has_own_token(launcher):
        hint = f"Remove it from mcpServers.{name}.headers first."
        raise UsageError("login_not_needed", f"`{name}` is sent an Authorization header, in place of a login.", hint)
    store = VaultStore(launcher)
    await asyncio.to_thread(store.read)
    handler = partial(authorize_in_browser, open_url=lambda url: asyncio.to_thread(open_url, url))
    try:
        await (
            OAuthApp(CLIENT_NAME, store=store, authorization_handler=handler).auth(store.url, user_id=USER).authorize()
        )
    except OAuthError as error:
        if isinstance(error.__cause__, PawsError):
            raise error.__cause__ from None
        cause, hint = str(error).rstrip("."), f"Check mcpServers.{name}.url, and run `paws login {name}` again."
        if isinstance(error, PreRegistrationRequiredError):
            cause = "its authorization server does not register new applications"
            hint = f"Make a token with the service, and put it in mcpServers.{name}.headers."
        raise PawsError("login_failed", provider.masker.text(f"The login to `{name}` failed: {cause}."), hint) from None


def remote_for(launcher: Launcher) -> Remote:
    """With the tokens of a login, if there was one. Having no handler, it can never open a browser."""
    headers = {key: launcher.provider.expand(value).strip() for key, value in launcher.entry.headers.items()}
    for key, value in headers.items():
        if not ((key + value).isascii() and (key + value).isprintable()):
            setting = f"mcpServers.{launcher.name}.headers"
            raise ConfigError("header_invalid", f"`{key}` in {setting} holds a stray character.", "Copy it again.")
    store = VaultStore(launcher)
    auth: httpx2.Auth | None = None
    if not _has_own_token(launcher) and store.read():
        auth = OAuthApp(CLIENT_NAME, store=store).auth(store.url, user_id=USER)
    return Remote(launcher.name, launcher.entry, store.url, headers, auth)


def _has_own_token(launcher: Launcher) -> bool:
    return any(header.lower() == "authorization" for header in launcher.entry.headers)


class VaultStore:
    """The SDK's records for one extension, as one entry of the vault. They count only for the URL that they are for."""

    def __init__(self, launcher: Launcher) -> None:
        self.url = launcher.url()
        self._name = OAUTH_PREFIX + launcher.name
        self._home = launcher.home
        self._provider = launcher.provider

    async def get(self, key: StoreKey, /) -> str | None:
        records = await asyncio.to_thread(self.read)
        return records.get(str(key), {}).get("value")

    async def compare_and_set(self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None, /) -> bool:
        return await asyncio.to_thread(self._swap, str(key), expected, value, ttl)

    def read(self) -> dict[str, dict[str, Any]]:
        stored = json.loads(self._provider.vault.get(self._name) or "{}")
        records = stored["records"] if stored.get("url") == self.url else {}
        for record in records.values():
            self._mask(record["value"])
        return {key: record for key, record in records.items() if not record["until"] or record["until"] > time.time()}

    def _swap(self, key: str, expected: str | None, value: str | None, ttl: int | None) -> bool:
        self._home.prepare()
        # A refresh token works once, so of two processes only one may win.
        with FileLock(self._home.locks / "oauth.lock", timeout=LOCK_SECONDS):
            records = self.read()
            if records.pop(key, {}).get("value") != expected:
                return False
            if value is not None:
                self._mask(value)
                records[key] = {"value": value, "until": None if ttl is None else time.time() + ttl}
            self._provider.vault.set(self._name, json.dumps({"url": self.url, "records": records}))
            return True

    def _mask(self, record: str) -> None:
        def mask_fields(fields: dict[str, Any]) -> None:
            for field in SECRET_FIELDS:
                if isinstance(secret := fields.get(field), str):
                    self._provider.masker.add(self._name, secret)

        json.loads(record, object_hook=mask_fields)
