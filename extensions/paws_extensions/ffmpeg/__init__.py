"""Clips and films, with FFmpeg."""
