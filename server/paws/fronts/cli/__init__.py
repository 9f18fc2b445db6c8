"""The `paws` command."""
