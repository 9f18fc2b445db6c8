"""Narration, with Piper."""
