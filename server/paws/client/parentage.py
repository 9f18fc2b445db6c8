"""How the processes of an extension can be told from strangers once their parent is dead."""

PARENT_ENV = "PAWS_PARENT_PID"
"""In each extension's environment: the id of the process that started it."""
