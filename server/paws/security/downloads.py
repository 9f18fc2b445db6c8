"""Fetch a link, checking each redirect before any request goes to it."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

import anyio
import anyio.to_thread

from paws.security.consent import check_link
from paws_common.links import (
    DOWNLOAD_SECONDS,
    FETCH_HEADERS,
    LARGEST_DOWNLOAD_BYTES,
    MOST_REDIRECTS,
    SILENCE_SECONDS,
    body_within,
    file_name_for,
)
from paws_schemas.config import Config
from paws_schemas.errors import UsageError

if TYPE_CHECKING:
    import httpx2


async def download(link: str, target: Path, config: Config, consented: Collection[str]) -> tuple[str, int]:
    """Write the body to `target`, and give a name for it and its size."""
    await anyio.to_thread.run_sync(check_link, link, config, consented)
    import httpx2

    # Making a client reads the certificate store.
    client = await anyio.to_thread.run_sync(lambda: httpx2.AsyncClient(headers=FETCH_HEADERS, timeout=SILENCE_SECONDS))
    address = link
    try:
        with anyio.fail_after(DOWNLOAD_SECONDS):
            async with client:
                for _ in range(MOST_REDIRECTS + 1):
                    async with client.stream("GET", address) as response:
                        if response.next_request is None:
                            return file_name_for(httpx2.URL(link), response), await _save(link, response, target)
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
    size = 0
    async with await anyio.open_file(target, "xb") as file:
        async for chunk in body_within(response, LARGEST_DOWNLOAD_BYTES, too_large):
            size += await file.write(chunk)
        await file.flush()
        await anyio.to_thread.run_sync(os.fsync, file.wrapped.fileno())
    return size


def _failure(link: str, cause: str, code: str = "link_failed") -> UsageError:
    return UsageError(
        code, f"{link} could not be fetched: {cause}.", "Check the link, or download the file and give its path."
    )
