"""Checks on outputs, the judge, and feedback to the planner."""
