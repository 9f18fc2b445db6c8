"""The executor's ports made real, run ownership and the background worker."""
