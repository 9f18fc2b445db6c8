"""PAWS as an MCP client of its extensions."""
