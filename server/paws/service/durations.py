"""Lengths of time as people type them in commands: 30s, 15min, 12h, 30d, 2w."""

import re

_UNIT_SECONDS = {"seconds": 1, "secs": 1, "minutes": 60, "mins": 60, "hours": 3600, "hrs": 3600}
_UNIT_SECONDS |= {"days": 86_400, "weeks": 604_800}


def read_duration(text: str) -> float | None:
    """In seconds. None if it is not a number and a unit."""
    if found := re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) *([a-z]+)", text.strip().lower()):
        for name, seconds in _UNIT_SECONDS.items():
            if name.startswith(found[2]):
                return float(found[1]) * seconds
    return None
