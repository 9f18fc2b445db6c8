"""PAWS as an MCP server."""
