"""From plans that worked to a small model that writes them."""
