"""Transcribes a recording of any length, one window at a time, read from a scratch file.

Whisper invents words for silence, and its times are often out by half a second. So windows start where sound does and
end in a pause, and each subtitle is fitted to the pauses around it.
"""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Awaitable, Callable
from itertools import accumulate, pairwise

import numpy as np
from anyio import to_thread

from paws_extensions.ffmpeg.silence import RATE, Hearing
from paws_extensions.kit.studio.cues import Cue
from paws_extensions.speech.phrases import lines_of, spoken_length
from paws_extensions.speech.whisper import WINDOW, Phrase, Whisper

# All in seconds.
PAUSE = 0.2
LEAD_IN = 0.1
MARGIN = 0.01
LINGER = 0.4  # How long a subtitle stays after its last word, if no other is due.
LEFT_OVER = 1.0  # Sound after a window's last phrase that is worth another hearing.
# How far the edge of a subtitle may move to reach a pause, for each second that the pause lasts.
PULL_AT_PUNCTUATION, PULL_IN_SENTENCE = 3.0, 1.0


class _Speaking:
    """A clock that runs only while there is sound."""

    def __init__(self, spans: list[tuple[float, float]]) -> None:
        self.starts, self.ends = [start for start, _ in spans], [end for _, end in spans]
        self._marks = list(accumulate((end - start for start, end in spans), initial=0.0))

    def at(self, moment: float) -> float:
        span = max(0, bisect_right(self.starts, moment) - 1)
        return min(self._marks[span] + max(0, moment - self.starts[span]), self._marks[span + 1])

    def snapped(self, guess: float, least: float, most: float, pull: float) -> float:
        """The pause between two readings that draws a guess to it, if any does. A longer one draws from further."""
        draws = {guess: 0.0}
        for mark in range(bisect_right(self._marks, least), bisect_left(self._marks, most)):
            pause = self.starts[mark] - self.ends[mark - 1] if 0 < mark < len(self.starts) else 1
            draws[self._marks[mark]] = pull * min(1, pause) - abs(self._marks[mark] - guess)
        return max(draws, key=draws.__getitem__)

    def span(self, first: float, last: float) -> tuple[float, float]:
        """The moments of two readings, without a pause at either end."""
        opening, closing = bisect_right(self._marks, first) - 1, bisect_left(self._marks, last) - 1
        return self.starts[opening] + first - self._marks[opening], self.starts[closing] + last - self._marks[closing]

    def window(self, moment: float) -> tuple[float, float] | None:
        """From the first sound after `moment` to the longest pause in the later half of what is within reach."""
        span = bisect_right(self.ends, moment)
        if span == len(self.ends):
            return None
        start = max(moment, self.starts[span] - LEAD_IN)
        reach = bisect_right(self.ends, start + WINDOW - LEAD_IN)
        pauses = [each for each in range(span, reach) if self._resumes(each) > start + WINDOW / 2]
        last = max(pauses, key=lambda each: self._resumes(each) - self.ends[each], default=None)
        return start, start + WINDOW if last is None else self.ends[last] + LEAD_IN

    def _resumes(self, span: int) -> float:
        return self.starts[span + 1] if span + 1 < len(self.starts) else math.inf


async def transcribe(
    whisper: Whisper, hearing: Hearing, language: str | None, report: Callable[[float], Awaitable[None]]
) -> tuple[list[Cue], str | None]:
    """The subtitles, and the language that most of them are in."""
    speaking = _Speaking(hearing.sounding(hearing.threshold(), PAUSE))
    cues: list[Cue] = []
    languages: Counter[str] = Counter()
    moment = 0.0
    while window := speaking.window(moment):
        start, moment = window
        count = min(WINDOW * RATE, round((moment - start) * RATE))
        samples = np.fromfile(hearing.samples, "<i2", count, offset=2 * round(start * RATE)).astype(np.float32)
        # A faint recording is heard as well as a loud one.
        samples /= max(1.0, np.abs(samples).max(initial=0))
        likely = max(languages, key=languages.__getitem__, default=None)
        phrases, heard = await to_thread.run_sync(whisper.hear, samples, language, likely)
        phrases, moment = _settled(phrases, start, moment, speaking)
        timed = _cues(phrases, start, moment, speaking)
        cues += timed
        languages.update([heard] * len(timed))
        await report(min(1.0, moment / speaking.ends[-1]))
    for cue, following in zip(cues, [*(cue.start for cue in cues[1:]), hearing.seconds], strict=False):
        cue.end = round(max(cue.start + 0.001, min(cue.end + LINGER, following)), 3)
    return cues, max(languages, key=languages.__getitem__, default=None)


def _settled(phrases: list[Phrase], start: float, end: float, speaking: _Speaking) -> tuple[list[Phrase], float]:
    """The phrases to keep of a window, and the moment to go on from. Whisper often stops before the window does."""
    stops = [(count, start + phrase.end) for count, phrase in enumerate(phrases, 1) if phrase.end]
    if not stops or stops[-1][1] <= start + LEFT_OVER or speaking.at(end) - speaking.at(stops[-1][1]) <= LEFT_OVER:
        return phrases, end
    # A sentence that it broke off is heard again whole, unless that means most of the window.
    whole = [stop for stop in stops if not phrases[stop[0] - 1].text[-1:].isalnum() and stop[1] > start + WINDOW / 3]
    count, reached = (whole or stops)[-1]
    return phrases[:count], reached


def _cues(phrases: list[Phrase], origin: float, limit: float, speaking: _Speaking) -> list[Cue]:
    """Whisper's phrases end anywhere. They are cut again by sentence, and tell only roughly when each was said."""
    texts, lengths, readings = [], [0], []
    for phrase in phrases:
        first, last = (speaking.at(min(limit, origin + moment)) for moment in (phrase.start, phrase.end or WINDOW))
        if last > first:
            texts.append(phrase.text)
            lengths += [lengths[-1] + spoken_length(phrase.text.replace(" ", ""))] * 2
            readings += [first, last]
    lines = lines_of("".join(texts))
    if not lines:
        return []
    places = list(accumulate((spoken_length(line.replace(" ", "")) for line in lines), initial=0))
    guesses = [readings[0], *np.interp(places[1:-1], lengths[:-1], readings).tolist(), readings[-1]]
    # An edge may move halfway to its neighbours, and the outer ones as far as the window goes.
    bounds = [speaking.at(origin) - MARGIN, *(sum(pair) / 2 for pair in pairwise(guesses)), speaking.at(limit) + MARGIN]
    pulls = (PULL_IN_SENTENCE if before[-1].isalnum() else PULL_AT_PUNCTUATION for before in lines[:-1])
    edges = map(speaking.snapped, guesses, bounds, bounds[1:], [PULL_IN_SENTENCE, *pulls, PULL_IN_SENTENCE])
    spans = (speaking.span(*pair) for pair in pairwise(edges))
    return [
        Cue(text=line, start=round(start, 3), end=max(end, start + MARGIN))
        for line, (start, end) in zip(lines, spans, strict=True)
    ]
