"""Triggers: standing orders that start a saved workflow at a time, for a file, or for a request."""
