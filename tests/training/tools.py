"""A small catalog with the kinds of schema that servers give."""

from paws_schemas.catalog import Catalog, ExtensionSpec, ToolSpec

TEXT, NUMBER = {"type": "string"}, {"type": "number"}


def record(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def extension(name, *tools, **settings):
    return ExtensionSpec(name=name, tools={tool.name: tool for tool in tools}, **settings)


SHOP = extension(
    "shop",
    ToolSpec(
        name="get-price",
        description="Gets the price of a product.",
        input_schema=record(["product"], product=TEXT, currency={"enum": ["EUR", "USD"]}),
        output_schema=record(["price"], price=NUMBER),
        read_only=True,
    ),
    ToolSpec(
        name="list_orders",
        input_schema=record(city=TEXT, limit={"type": "integer"}),
        output_schema=record(ids={"type": "array", "items": TEXT}),
    ),
    ToolSpec(name="delete_order", input_schema=record(["id"], id=TEXT), destructive=True),
    ToolSpec(
        name="Mail.Send",
        input_schema=record(["reply to"], **{"reply to": TEXT, "body": {"anyOf": [TEXT, {"type": "null"}]}}),
    ),
    ToolSpec(name="tag", input_schema=record(["code"], code={"type": "string", "pattern": "^#[0-9]{40}$"})),
    ToolSpec(name="ping"),
)
ARCHIVE = extension(
    "archive",
    ToolSpec(name="read", input_schema=record(["path"], path=TEXT), read_only=True),
    ToolSpec(name="purge", input_schema=record()),
    access="read-only",
)
BROKEN = extension("broken", ToolSpec(name="go"), problem="It did not start.")
CATALOG = Catalog(extensions={spec.name: spec for spec in (SHOP, ARCHIVE, BROKEN)})
