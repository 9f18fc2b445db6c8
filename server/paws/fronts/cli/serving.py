"""The command that serves MCP."""

import typer


def register(app: typer.Typer) -> None:
    app.command()(serve)


def serve() -> None:
    """Serve MCP, for Claude Desktop and other hosts."""
    from paws.fronts.mcp.stdio import serve_stdio

    serve_stdio()
