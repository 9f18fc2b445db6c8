"""How long the showcases take, and how much memory."""
