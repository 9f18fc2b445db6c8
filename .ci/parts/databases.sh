# The real SQLite and DuckDB MCP servers. Each has an environment of its own, since their pins clash with ours.
python_server_install() {
    local name=$1
    shift
    uv venv --quiet --allow-existing "$TOOLS/$name"
    uv pip install --quiet --python "$TOOLS/$name/bin/python" "$@"
}
python_server_install sqlite-server 'mcp-server-sqlite==2025.4.25' 'mcp==1.30.0'
python_server_install duckdb-server 'mcp-server-motherduck==1.1.0' 'fastmcp==4.2.10' 'mcp==2.4.1'
export PAWS_TEST_SQLITE_SERVER="$TOOLS/sqlite-server/bin/mcp-server-sqlite"
export PAWS_TEST_DUCKDB_SERVER="$TOOLS/duckdb-server/bin/mcp-server-motherduck"
