"""Where a redirect may lead, and which credentials a host is sent. Both come from the configuration."""

import json
import os

import httpx2

from paws_common.links import is_listed, is_loopback
from paws_common.places import config_file
from paws_extensions.kit.serving import ServiceError
from paws_schemas.calls import HOSTS_ENV, LINKS_ENV
from paws_schemas.errors import UsageError

_CREDENTIALS = frozenset({"authorization", "proxy-authorization", "cookie"})
_FRAMING = frozenset({"host", "content-length", "transfer-encoding", "connection"})


def refuse_credentials(url: httpx2.URL, headers: dict[str, str]) -> None:
    """A plan is logged and shown to models, so it is no place for a secret."""
    names = {name.strip().lower() for name in headers}
    if url.userinfo or names & _CREDENTIALS:
        hint = (
            f'Put them in {config_file()}: "hosts": {{"{url.host}": {{"headers": {{"Authorization": "${{NAME}}"}}}}}}.'
        )
        raise UsageError("credentials_in_plan", "A plan cannot give a host's credentials.", hint)
    if framing := sorted(names & _FRAMING):
        raise UsageError("bad_header", f"The header {framing[0]} is set from the request itself.", "Leave it out.")


def credentials_for(url: httpx2.URL) -> dict[str, str]:
    hosts: dict[str, dict[str, str]] = json.loads(os.environ.get(HOSTS_ENV) or "{}")
    for entry, headers in hosts.items():
        if is_listed(url, [entry]):
            if url.scheme == "http" and not (entry.lower().startswith("http://") or is_loopback(url.host)):
                message = f"The credentials of {url.host} are not sent without encryption."
                hint = f'Use https://, or name the host as "http://{entry}" under hosts in {config_file()}.'
                raise ServiceError("credentials_unencrypted", message, hint, needs_user=True)
            return headers
    return {}


def check_redirect(first: httpx2.URL, target: httpx2.URL) -> None:
    """The first address was allowed before the call was sent, perhaps by a person and for this call alone."""
    same_place = (target.host, target.port) == (first.host, first.port) and target.scheme in (first.scheme, "https")
    if not same_place and not is_listed(target, json.loads(os.environ.get(LINKS_ENV) or "[]")):
        place = target.netloc.decode("ascii")
        raise ServiceError(
            "redirect_not_allowed",
            f"{first.host} redirects to {target.copy_with(userinfo=b'')}, and {place} is not a listed host.",
            f'Nothing was sent there. Add "{place}" to links in {config_file()}, or use that address as the url.',
            needs_user=True,
        )
