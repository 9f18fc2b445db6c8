"""Finds the faults of a parsed plan before any tool is called."""
