"""The append-only log, its views, and the workspace."""
