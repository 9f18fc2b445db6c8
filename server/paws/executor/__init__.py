"""Decides what a run does next, from its plan and its log alone."""
