"""Illustrated books, as PDF and EPUB."""
