"""Cuts text into sentences to speak, and sentences into lines short enough to read as subtitles."""

import math
import re
import textwrap

from paws_extensions.kit.studio.cues import Cue
from paws_extensions.kit.studio.lettering import printable

LONGEST_SENTENCE = 220  # Characters. The voice needs about 2 MB of memory for each.
LONGEST_CUE = 100
_ENDING = re.compile(r"""[.!?…]+["'”’»)]*\s+|[。！？]+[」』”]*|\n\s*\n""")
_ABBREVIATION = re.compile(r"\b(?:Mr|Mrs|Ms|Dr|St|Prof|vs|e\.g|i\.e|[A-HJ-Z])\.\s+$")


def sentences(text: str) -> list[str]:
    """Only those with something to pronounce."""
    text = printable(text)
    found, start = [], 0
    for ending in _ENDING.finditer(text):
        sentence = text[start : ending.end()]
        goes_on = text[ending.end() : ending.end() + 1].islower() or _ABBREVIATION.search(sentence[-12:])
        if not goes_on:
            found.append(sentence)
            start = ending.end()
    parts = (part for sentence in [*found, text[start:]] for part in _evenly(sentence, LONGEST_SENTENCE))
    return [part for part in parts if any(character.isalnum() for character in part)]


def cues_of(sentence: str, start: float, end: float) -> list[Cue]:
    """A long sentence shares its time among its lines by their length."""
    lines = _evenly(sentence, LONGEST_CUE)
    pace = (end - start) / sum(map(len, lines))
    cues = []
    for line in lines:
        cues.append(Cue(text=line, start=round(start, 3), end=round(start + pace * len(line), 3)))
        start += pace * len(line)
    return cues


def _evenly(text: str, longest: int) -> list[str]:
    text = " ".join(text.split())
    if len(text) <= longest:
        return [text]
    width = len(text) / math.ceil(len(text) / longest)
    return textwrap.wrap(text, min(longest, math.ceil(width) + 12), break_on_hyphens=False)
