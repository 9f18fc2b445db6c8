"""Fetch a link, checking each redirect before any request goes to it."""

import mimetypes
import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

import anyio
import anyio.to_thread

from paws.security.consent import check_link
from paws_schemas.config import Config
from paws_schemas.errors import UsageError

if TYPE_CHECKING:
    import httpx2

LARGEST_DOWNLOAD_BYTES = 1 << 30
MOST_REDIRECTS = 10
DOWNLOAD_SECONDS = 600.0
"""How long a whole download may take."""
SILENCE_SECONDS = 30.0
"""How long the host may send nothing."""

_LONGEST_STEM_BYTES = 150
_UNSAFE_IN_A_NAME = re.compile(r'[\x00-\x1f<>:"/\\|?*]')
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)
# Wikimedia, among others, turns away clients that do not say what they are. Packed bodies could hide their true size.
_HEADERS = {"User-Agent": "PAWS/1 (workflow server; fetches a file that its user named)", "Accept-Encoding": "identity"}


async def download(link: str, target: Path, config: Config, consented: Collection[str]) -> tuple[str, int]:
    """Write the body to `target`, and give a name for it and its size."""
    await anyio.to_thread.run_sync(check_link, link, config, consented)
    import httpx2

    # Making a client reads the certificate store.
    client = await anyio.to_thread.run_sync(lambda: httpx2.AsyncClient(headers=_HEADERS, timeout=SILENCE_SECONDS))
    address = link
    try:
        with anyio.fail_after(DOWNLOAD_SECONDS):
            async with client:
                for _ in range(MOST_REDIRECTS + 1):
                    async with client.stream("GET", address) as response:
                        if response.next_request is None:
                            return _name_for(httpx2.URL(link), response), await _save(link, response, target)
                        address = str(response.next_request.url)
                    check_link(address, config, consented)
    except (TimeoutError, httpx2.TimeoutException) as error:
        raise _failure(link, "it took too long") from error
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise _failure(link, str(error).rstrip(".") or "the connection was lost") from error
    raise _failure(link, f"it redirects more than {MOST_REDIRECTS} times")


async def _save(link: str, response: "httpx2.Response", target: Path) -> int:
    if not response.is_success:
        raise _failure(link, f"the host answered {response.status_code} {response.reason_phrase}")
    too_large = _failure(link, f"it is larger than {LARGEST_DOWNLOAD_BYTES >> 20} MB", "resource_too_large")
    announced = response.headers.get("content-length", "")
    if announced.isdecimal() and int(announced) > LARGEST_DOWNLOAD_BYTES:
        raise too_large
    size = 0
    async with await anyio.open_file(target, "xb") as file:
        async for chunk in response.aiter_bytes():
            size += len(chunk)
            if size > LARGEST_DOWNLOAD_BYTES:
                raise too_large
            await file.write(chunk)
        await file.flush()
        await anyio.to_thread.run_sync(os.fsync, file.wrapped.fileno())
    return size


def _name_for(url: "httpx2.URL", response: "httpx2.Response") -> str:
    """From the link as the plan gave it: the host has no say in the name, beyond a missing suffix."""
    stem, suffix = os.path.splitext(_UNSAFE_IN_A_NAME.sub("_", url.path.rstrip("/").rpartition("/")[2]).strip(". "))
    if not suffix or len(suffix) > 10:
        stem += suffix
        suffix = mimetypes.guess_extension(response.headers.get("content-type", "").partition(";")[0].strip()) or ""
    stem = stem.encode("utf-8", "replace")[:_LONGEST_STEM_BYTES].decode("utf-8", "ignore") or "download"
    return f"{stem}_{suffix}" if _WINDOWS_DEVICE.fullmatch(stem) else stem + suffix


def _failure(link: str, cause: str, code: str = "link_failed") -> UsageError:
    return UsageError(
        code, f"{link} could not be fetched: {cause}.", "Check the link, or download the file and give its path."
    )
