"""Keeps many parts of a recording, and moves its subtitles with them.

Parts are cut on whole frames, and the sound gets exactly the samples that go with those frames, so the two cannot
drift apart. Parts that follow one another in the recording are a run, and a run takes one pass over the picture.
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate
from pathlib import Path

from anyio import to_thread
from pydantic import BaseModel, Field

from paws_extensions.ffmpeg.edits import SOUND_CODECS
from paws_extensions.ffmpeg.joining import REORDERED_FRAMES, as_piece, assemble
from paws_extensions.ffmpeg.loudness import levelling
from paws_extensions.ffmpeg.program import (
    BYTES_A_SAMPLE,
    EXACT_FRAMES,
    H264,
    RAW_SOUND,
    SAMPLE_RATE,
    STEREO,
    TAG_BT709,
    TO_BT709,
    Job,
)
from paws_extensions.ffmpeg.sources import Source
from paws_extensions.kit.studio.cues import Cue
from paws_schemas.errors import UsageError

SLIVER = 0.4  # Seconds. A subtitle of which less is left, and under half, is dropped.
FADE = SAMPLE_RATE // 200  # Samples over which sound fades at a cut, which would otherwise click.

_Run = list[tuple[int, int]]
"""Each part's first tick and the one after its last, in rising order."""


class Span(BaseModel):
    start: float = Field(ge=0, allow_inf_nan=False, description="Seconds.")
    end: float = Field(gt=0, allow_inf_nan=False, description="Seconds.")


@dataclass(frozen=True)
class Cuts:
    rate: Fraction
    """Ticks a second: frames, or samples where there is no picture."""
    runs: list[_Run]

    @property
    def lengths(self) -> list[int]:
        return [sum(end - start for start, end in run) for run in self.runs]

    def move(self, cues: Sequence[Cue]) -> list[Cue]:
        moved = []
        for run, before in zip(self.runs, accumulate(self.lengths, initial=0), strict=False):
            starts = [float(start / self.rate) for start, _ in run]
            places = [float(n / self.rate) for n in accumulate((end - start for start, end in run), initial=before)]
            for cue in cues:
                start, end = (_place(starts, places, moment) for moment in (cue.start, cue.end))
                if end > start and end - start >= min(SLIVER, (cue.end - cue.start) / 2):
                    moved.append(Cue(text=cue.text, start=start, end=end))
        return sorted(moved, key=lambda cue: cue.start)


def _place(starts: list[float], places: list[float], moment: float) -> float:
    """Where a moment of the recording falls in the result. One that was cut out falls on the cut."""
    part = max(0, bisect_right(starts, moment) - 1)
    return round(min(places[part] + max(0, moment - starts[part]), places[part + 1]), 3)


def plan_cuts(source: Source, parts: Sequence[Span]) -> Cuts:
    """Neighbours that overlap become one part."""
    rate = source.video.rate if source.video else Fraction(SAMPLE_RATE)
    last = source.frames_at(rate) if source.video else round(source.duration * rate)
    runs: list[_Run] = []
    for number, part in enumerate(parts, 1):
        if part.start >= min(part.end, source.duration):
            raise UsageError(
                "nothing_to_keep",
                f"Part {number} runs from {part.start:g} to {part.end:g}, and {source.path.name} lasts "
                f"{source.duration:.2f} seconds.",
                "Give times in seconds, with each start before its end.",
            )
        start = min(round(part.start * rate), last - 1)
        end = max(start + 1, min(round(part.end * rate), last))
        if not runs or start < runs[-1][-1][0]:
            runs.append([(start, end)])
        elif start <= runs[-1][-1][1]:
            runs[-1][-1] = (runs[-1][-1][0], max(end, runs[-1][-1][1]))
        else:
            runs[-1].append((start, end))
    return Cuts(rate, runs)


async def cut(job: Job, source: Source, cuts: Cuts, loudness: float | None, target: Path) -> None:
    lengths = [float(length / cuts.rate) for length in cuts.lengths]
    codec = SOUND_CODECS.get(target.suffix.lower())
    share = 0.7 if codec else 0.1
    if codec or source.sound_end:
        level = (await levelling(job.part(0, share / 2), [source.with_sound()], loudness))[source.path]
        outputs = ["-map", "0:a:0", "-af", f"{STEREO},{level}", *RAW_SOUND, "all.pcm"]
        await job.part(share / 2, share).run([*source.arguments, *outputs], source.duration)
        await to_thread.run_sync(_cut_sound, cuts, job.folder / "all.pcm", job.folder / "kept.pcm")
    if codec:
        await job.part(share, 1).run([*RAW_SOUND, "-i", "kept.pcm", *codec, f"file:{target}"], sum(lengths))
        return
    track, filming = source.picture, job.part(share, 0.9)
    codec = [*H264, *(["-bf", "0"] if min(cuts.lengths) < REORDERED_FRAMES else []), *EXACT_FRAMES]
    size = f"{track.width + track.width % 2}:{track.height + track.height % 2}"
    for number, run in enumerate(cuts.runs):
        first = run[0][0]
        kept = _is_kept([(start - first, end - first) for start, end in run])
        # Frames past the last part are selected too, or trim would wait without end for one to stop at.
        graph = (
            f"[0:{track.index}]{track.paced(cuts.rate)},select='{kept}+gte(n,{run[-1][1] - first})',"
            f"settb={1 / cuts.rate},setpts=N,fps={cuts.rate},trim=end_frame={cuts.lengths[number]},"
            f"scale={size}:{TO_BT709},setsar=1,format=yuv420p,{TAG_BT709}[v]"
        )
        arguments = [*source.starting_at(float(first / cuts.rate)), *await job.long_graph(graph), "-map", "[v]"]
        step = filming.part(number / len(lengths), (number + 1) / len(lengths))
        await step.run([*arguments, *codec, *as_piece(cuts.rate), f"piece-{number}.mp4"], lengths[number])
    await assemble(job.part(0.9, 1), lengths, "kept.pcm" if source.sound_end else None, target)


def _is_kept(run: _Run) -> str:
    """An expression in the frame's number. It is a tree, since FFmpeg limits how long a sum may be."""
    if len(run) == 1:
        return f"between(n,{run[0][0]},{run[0][1] - 1})"
    half = len(run) // 2
    return f"if(lt(n,{run[half][0]}),{_is_kept(run[:half])},{_is_kept(run[half:])})"


def _cut_sound(cuts: Cuts, whole: Path, kept: Path) -> None:
    import numpy as np

    ticks = written = 0
    with whole.open("rb") as source, kept.open("wb") as target:
        for start, end in (part for run in cuts.runs for part in run):
            ticks += end - start
            length = round(ticks * SAMPLE_RATE / cuts.rate) - written
            source.seek(BYTES_A_SAMPLE * round(start * SAMPLE_RATE / cuts.rate))
            for done in range(0, length, SAMPLE_RATE):
                places = np.arange(done, min(length, done + SAMPLE_RATE))
                size = BYTES_A_SAMPLE * len(places)
                block = np.frombuffer(source.read(size).ljust(size, b"\0"), "<i2").reshape(-1, 2)
                gain = np.minimum(1, np.minimum(places + 1, length - places) / FADE)
                target.write((block * gain[:, None]).astype("<i2").tobytes())
            written += length
    whole.unlink()
