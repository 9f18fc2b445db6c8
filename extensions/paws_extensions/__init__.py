"""The bundled extensions. Each is an ordinary MCP server."""
