"""How calls scale over a fleet, and what each one costs."""
