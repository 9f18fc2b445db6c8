"""PRIVATE API: the kit's only use of the MCP SDK's `_tool_manager`. pyproject.toml pins the SDK's minor version."""

from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.utilities.func_metadata import FuncMetadata


def keep_text_as_text(server: MCPServer[Any], name: str) -> list[str]:
    """Stop the SDK from decoding JSON in those of a tool's arguments that can take text. Gives all their names."""
    tool = server._tool_manager.get_tool(name)
    assert tool
    takes_text = frozenset(key for key, schema in tool.parameters["properties"].items() if _admits_text(schema))
    tool.fn_metadata = _TextKeepingMetadata(**dict(tool.fn_metadata), takes_text=takes_text)
    return list(tool.parameters["properties"])


class _TextKeepingMetadata(FuncMetadata):
    takes_text: frozenset[str]

    def pre_parse_json(self, data: dict[str, Any]) -> dict[str, Any]:
        return super().pre_parse_json(data) | {name: data[name] for name in self.takes_text & data.keys()}


def _admits_text(schema: dict[str, Any]) -> bool:
    if "anyOf" in schema:
        return any(_admits_text(option) for option in schema["anyOf"])
    return "$ref" not in schema and schema.get("type", "string") == "string"
