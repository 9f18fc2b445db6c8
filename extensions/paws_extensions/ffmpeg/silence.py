"""Where a recording is silent, judged against its own loud and quiet parts: no one level suits every microphone."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from anyio import to_thread

from paws_extensions.ffmpeg.cutting import Span
from paws_extensions.ffmpeg.program import Job
from paws_extensions.ffmpeg.sources import Source

RATE = 16_000
TICK = 0.02  # Seconds over which one level is measured.
# In decibels.
NOTHING = -70.0
ABOVE_NOISE = 8.0
UNDER_SPEECH = (20.0, 40.0)


@dataclass(frozen=True)
class Hearing:
    samples: Path
    """A scratch file of 16-bit mono samples at RATE."""
    levels: list[float]
    """In decibels under full scale, one for each TICK."""

    @property
    def seconds(self) -> float:
        return self.samples.stat().st_size / 2 / RATE

    def threshold(self) -> float:
        ordered = sorted(self.levels)
        noise, speech = (ordered[int(share * len(ordered))] for share in (0.05, 0.99))
        least, most = UNDER_SPEECH
        return round(max(NOTHING, min(speech - least, max(speech - most, noise + ABOVE_NOISE))), 1)

    def sounding(self, threshold: float, shortest_silence: float) -> list[tuple[float, float]]:
        """The start and end of all that lies between silences."""
        spans: list[list[int]] = []
        tick = 0
        for loud, run in groupby(self.levels, lambda level: level > threshold):
            start, tick = tick, tick + len(list(run))
            if loud and spans and (start - spans[-1][1]) * TICK < shortest_silence:
                spans[-1][1] = tick
            elif loud:
                spans.append([start, tick])
        return [(round(start * TICK, 3), round(end * TICK, 3)) for start, end in spans]


def divide(
    sounding: list[tuple[float, float]], duration: float, shortest: float, margin: float
) -> tuple[list[Span], list[Span]]:
    """The silences, and the parts between them, each of which takes `margin` of the silence on either side."""
    edges = [0.0, *(moment for span in sounding for moment in span), duration]
    gaps = [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if end - start >= shortest - 1e-6]
    cuts = [(start and start + margin, end if end == duration else end - margin) for start, end in gaps]
    edges = [0.0, *(moment for start, end in cuts if start < end for moment in (start, end)), duration]
    return _spans(gaps), _spans(zip(edges[::2], edges[1::2], strict=True))


def _spans(pairs: Iterable[tuple[float, float]]) -> list[Span]:
    return [Span(start=round(start, 3), end=round(end, 3)) for start, end in pairs if end > start]


async def listen(job: Job, source: Source) -> Hearing:
    # Rumble and mains hum would pass for sound.
    filters = f"aresample={RATE}:async=1:first_pts=0,highpass=f=70"
    outputs = ["-map", "0:a:0", "-af", filters, "-ac", "1", "-f", "s16le", "heard.pcm"]
    await job.run([*source.arguments, *outputs], source.duration)
    samples = job.folder / "heard.pcm"
    return Hearing(samples, await to_thread.run_sync(_levels, samples) or [NOTHING])


def _levels(samples: Path) -> list[float]:
    import numpy as np

    size = round(RATE * TICK)
    levels: list[float] = []
    with samples.open("rb") as file:
        while len(block := np.frombuffer(file.read(2 * size * 1000), "<i2")):
            ticks = np.pad(block / 32768, (0, -len(block) % size)).reshape(-1, size)
            levels += (10 * np.log10((ticks**2).mean(axis=1) + 1e-12)).tolist()
    return levels
