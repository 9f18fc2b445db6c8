"""What the extensions share, and the engine may use too."""
