"""Where the tools to synthesize over come from."""

import asyncio
import json
from pathlib import Path

from pydantic import ValidationError

from paws.client.mcp_client import McpClient
from paws.security.provider import Provider
from paws.state.configuration import load_config
from paws.state.home import Home
from paws_schemas.catalog import Catalog
from paws_schemas.errors import UsageError

SHAPE = (
    'It must be like {"extensions": {"shop": {"name": "shop", "tools": {"buy": {"name": "buy", "input_schema": {}}}}}}.'
)


def read_catalog(path: Path) -> Catalog:
    try:
        catalog = Catalog.model_validate(json.loads(path.read_bytes()))
    except OSError as error:
        raise UsageError(
            "catalog_unreadable", f"{path} cannot be read: {error.strerror}.", "Check the path."
        ) from error
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "the top"
        raise UsageError("catalog_invalid", f"{path} is not a catalog: at {place}, {fault['msg']}.", SHAPE) from error
    except (ValueError, RecursionError) as error:
        raise UsageError("catalog_invalid", f"{path} is not JSON: {error}.", SHAPE) from error
    if not catalog.extensions:
        raise UsageError("catalog_invalid", f"{path} lists no extensions.", SHAPE)
    return catalog


def configured_catalog() -> Catalog:
    return asyncio.run(_discover(Home.locate()))


async def _discover(home: Home) -> Catalog:
    home.prepare()
    config, _ = load_config(home)
    client = McpClient(config, home, Provider(home))
    try:
        return await client.discover_tools()
    finally:
        await client.close()
