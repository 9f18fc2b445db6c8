"""Cuts text into sentences to speak, and sentences into lines short enough to read as subtitles."""

import re

from paws_extensions.kit.studio.cues import Cue
from paws_extensions.kit.studio.lettering import printable

LONGEST_SENTENCE = 220  # Characters. The voice needs about 2 MB of memory for each.
LONGEST_CUE = 84  # Two lines of 42, as broadcasters ask for.
LETTERS_A_DIGIT = 6
_ENDING = re.compile(r"""[.!?…]+["'”’»)]*\s+|[。！？]+[」』”]*|\n\s*\n""")
_BREAKS = (re.compile(r"""[,;:–]["'”’»)]? |[—，、；]"""), re.compile(" "))
_ABBREVIATION = re.compile(r"\b(?:Mr|Mrs|Ms|Dr|St|Prof|vs|e\.g|i\.e|[A-HJ-Z])\.\s+$|^\d{1,2}\.\s+$")


def sentences(text: str) -> list[str]:
    """Only those with something to pronounce."""
    text = printable(text)
    found, start = [], 0
    for ending in _ENDING.finditer(text):
        sentence = text[start : ending.end()]
        after = text[ending.end() : ending.end() + 1]
        numbered = sentence.endswith("No. ") and after.isdigit()
        goes_on = after.islower() or numbered or _ABBREVIATION.search(sentence[-12:])
        if not goes_on:
            found.append(sentence)
            start = ending.end()
    parts = (part for sentence in [*found, text[start:]] for part in _evenly(sentence, LONGEST_SENTENCE))
    return [part for part in parts if any(character.isalnum() for character in part)]


def cues_of(sentence: str, start: float, end: float) -> list[Cue]:
    """A long sentence shares its time among its lines by their length."""
    lines = _evenly(sentence, LONGEST_CUE)
    pace = (end - start) / sum(map(spoken_length, lines))
    cues = []
    for line in lines:
        cues.append(Cue(text=line, start=round(start, 3), end=round(start + pace * spoken_length(line), 3)))
        start += pace * spoken_length(line)
    return cues


def spoken_length(text: str) -> int:
    """In letters."""
    return len(text) + (LETTERS_A_DIGIT - 1) * sum(map(str.isdigit, text))


def lines_of(text: str) -> list[str]:
    return [line for sentence in sentences(text) for line in _evenly(sentence, LONGEST_CUE)]


def _evenly(text: str, longest: int) -> list[str]:
    """Halved until short enough: after a clause if one ends near the middle, else between words."""
    text = " ".join(text.split())
    if len(text) <= longest:
        return [text]
    middle, reach = len(text) // 2, min(len(text), 2 * longest) * 3 // 10
    breaks = ([found.end() for found in kind.finditer(text, middle - reach, middle + reach)] for kind in _BREAKS)
    cut = min(next(filter(None, breaks), [middle]), key=lambda place: abs(place - middle))
    return [*_evenly(text[:cut], longest), *_evenly(text[cut:], longest)]
