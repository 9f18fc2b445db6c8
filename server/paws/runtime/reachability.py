"""`comfyui` starts and lists its tools whether or not there is a ComfyUI to draw with, so that is asked apart."""

import asyncio
import os
from urllib.parse import urlsplit

from paws.runtime.setup import Setup
from paws_common.comfyui import URL_ENV, check_the_url, server_url
from paws_schemas.catalog import Catalog

CONNECT_SECONDS = 2  # for the server to take a connection, which it does even while it is busy


async def with_reachability(setup: Setup, catalog: Catalog) -> Catalog:
    """For listings and briefs. A plan is not refused for this, since ComfyUI may be started before it runs."""
    spec = catalog.extensions.get("comfyui")
    if not spec or not spec.bundled or not spec.tools or spec.name in setup.remote:
        return catalog
    given = setup.client.servers[spec.name].env.get(URL_ENV)
    url = server_url(setup.provider.expand(given) if given else os.environ.get(URL_ENV))
    if await _answers(url):
        return catalog
    problem = setup.masker.text(f"No ComfyUI server answers at {url.rpartition('@')[2]}.")
    silent = spec.model_copy(update={"problem": problem, "remedy": check_the_url(setup.home.root)})
    return Catalog(extensions=catalog.extensions | {spec.name: silent})


async def _answers(url: str) -> bool:
    try:
        parts = urlsplit(url)
        async with asyncio.timeout(CONNECT_SECONDS):
            _, writer = await asyncio.open_connection(
                parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
            )
    except (OSError, ValueError):
        return False
    writer.close()
    return True
