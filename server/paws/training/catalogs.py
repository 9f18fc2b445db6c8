"""The tools that examples are made over."""

import json
from pathlib import Path

from pydantic import ValidationError

from paws.planner.ranking import Tool
from paws.service.core import Service
from paws_schemas.catalog import Catalog, ExtensionSpec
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


async def configured_catalog(service: Service) -> Catalog:
    async with service.setup() as setup:
        catalog = await setup.catalog()
        return Catalog.model_validate(setup.masker.value(catalog.model_dump(mode="json")))


def catalog_of(tools: list[Tool], source: Catalog) -> Catalog:
    """Only these tools, with what `source` says of their extensions."""
    extensions = {}
    for name in sorted({tool.extension for tool in tools}):
        specs = {tool.spec.name: tool.spec for tool in tools if tool.extension == name}
        extensions[name] = source.extensions.get(name, ExtensionSpec(name=name)).model_copy(update={"tools": specs})
    return Catalog(extensions=extensions)
