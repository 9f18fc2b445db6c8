"""Catalogs for tests that check plans or write briefs without starting a server."""

from itertools import product

from mcp import Client

from paws_schemas.catalog import Catalog, ExtensionSpec, ToolSpec

TEXT = {"type": "string"}
INTEGER = {"type": "integer"}


def record(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def array(items, **more):
    return {"type": "array", "items": items, **more}


def extension(name, *tools, **more):
    return ExtensionSpec(name=name, tools={tool.name: tool for tool in tools}, **more)


def catalog_of(*extensions):
    return Catalog(extensions={each.name: each for each in extensions})


ORDER = record(["id"], id=INTEGER, customer={"anyOf": [{"$ref": "#/$defs/Customer"}, {"type": "null"}]})
CUSTOMER = record(name=TEXT, referrer={"$ref": "#/$defs/Customer"})
SHOP = extension(
    "shop",
    ToolSpec(
        name="list_orders",
        description="List the shop's orders. The newest come first.",
        read_only=True,
        input_schema=record(
            status={"anyOf": [{"enum": ["open", "paid"]}, {"type": "null"}], "description": "Only these"},
            limit={"type": "integer", "minimum": 1, "maximum": 50, "default": 10},
        ),
        output_schema=record(orders=array({"$ref": "#/$defs/Order"}), total=INTEGER)
        | {"$defs": {"Order": ORDER, "Customer": CUSTOMER}},
    ),
    ToolSpec(name="names", read_only=True, output_schema=record(["result"], result=array(TEXT))),
    ToolSpec(name="raw", read_only=True, input_schema={"type": "object"}),
    ToolSpec(name="archive", read_only=True, input_schema=record(year=INTEGER), output_schema=record(boxes=INTEGER)),
    ToolSpec(
        name="refund",
        description="Pay an order back.",
        destructive=True,
        input_schema=record(["order_id"], order_id=INTEGER, note=TEXT, seed=INTEGER),
        output_schema=record(receipt=TEXT),
    ),
    ToolSpec(
        name="ship",
        input_schema=record(
            tags=array(TEXT, maxItems=3),
            code={"type": "string", "pattern": "^[A-Z]{2}$"},
            address=record(["city"], city=TEXT, floor=INTEGER) | {"additionalProperties": False},
        ),
    ),
)
BANK = extension(
    "bank",
    ToolSpec(name="balance", read_only=True),
    ToolSpec(name="pay"),
    access="read-only",
)
CATALOG = catalog_of(SHOP, BANK)


async def bundled_catalog(*servers):
    """From the servers' own tool lists."""
    extensions = []
    for server in servers:
        async with Client(server) as client:
            tools = [
                ToolSpec(
                    name=tool.name,
                    description=tool.description or "",
                    input_schema=tool.input_schema,
                    output_schema=tool.output_schema,
                    read_only=bool(tool.annotations and tool.annotations.read_only_hint),
                )
                for tool in (await client.list_tools()).tools
            ]
        extensions.append(extension(server.name, *tools, bundled=True))
    return catalog_of(*extensions)


def five_hundred_tools():
    """25 extensions of 20 tools each."""
    systems = "crm billing tracker wiki mail calendar chat storage deploy monitor hr legal ads survey travel "
    systems += "fleet clinic school library garden kitchen hotel farm lab museum"
    things = ["invoice", "ticket", "contact", "meeting", "document"]
    verbs = ["create", "delete", "search", "export"]
    return [
        extension(
            system,
            *(
                ToolSpec(
                    name=f"{verb}_{thing}",
                    description=f"{verb.title()} one {thing} in the {system} system. " + "It needs a session. " * 12,
                    input_schema=record([f"{thing}_id"], **{f"{thing}_id": TEXT}, page=INTEGER, labels=array(TEXT)),
                    output_schema=record(id=TEXT, url=TEXT, updated_at=TEXT),
                )
                for verb, thing in product(verbs, things)
            ),
        )
        for system in systems.split()
    ]
