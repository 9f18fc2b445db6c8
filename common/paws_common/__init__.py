"""What the engine and the extensions both stand on: paths, text, media probing and model access."""
