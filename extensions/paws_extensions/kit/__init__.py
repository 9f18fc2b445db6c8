"""What a Python extension is built from."""
