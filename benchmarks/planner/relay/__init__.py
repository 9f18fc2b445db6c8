"""Lets a model that has only a shell act as an MCP host. `python -m benchmarks.planner.relay --help` says how."""
