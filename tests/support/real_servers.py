"""Entries for `mcpServers` that start other people's servers. The scripts in .ci/parts install them."""

import os
import shutil
from pathlib import Path

from tests.support.parts import require


def _node(package, script, *arguments, **settings):
    modules = require(os.environ.get("PAWS_TEST_NODE_MODULES"), "the npm test servers")
    program = Path(modules, package, script)
    return {"command": require(shutil.which("node"), "node"), "args": [str(program), *arguments], **settings}


def npm_server(name, *arguments, **settings):
    """One of the reference servers: filesystem, memory or everything."""
    return _node(f"@modelcontextprotocol/server-{name}", "dist/index.js", *arguments, **settings)


def playwright_server(output_folder, **settings):
    chromium = require(shutil.which("chromium"), "Chromium")
    # Chromium's own sandbox refuses to run as root, as CI does.
    options = ["--headless", "--isolated", "--no-sandbox", "--executable-path", chromium]
    folders = {"write": [str(output_folder)]}
    return _node("@playwright/mcp", "cli.js", *options, "--output-dir", str(output_folder), folders=folders, **settings)


def sqlite_server(database, **settings):
    program = require(os.environ.get("PAWS_TEST_SQLITE_SERVER"), "the SQLite MCP server")
    return _database(program, database, **settings)


def duckdb_server(database, **settings):
    program = require(os.environ.get("PAWS_TEST_DUCKDB_SERVER"), "the DuckDB MCP server")
    return _database(program, database, "--read-write", **settings)


def _database(program, database, *arguments, **settings):
    folders = {"write": [str(Path(database).parent)]}
    options = ["--db-path", str(database), *arguments]
    return {"command": program, "args": options, "folders": folders, "network": False, **settings}
