"""Makes requests and their plans from a catalog of tools, with no model."""
