"""Subtitles, drawn into the picture or kept as a track.

Neither way passes through FFmpeg's own text filters: they read braces and backslashes as commands, draw boxes for
missing characters, and are left out of some builds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import Literal

from paws_extensions.ffmpeg.program import TO_BT709, Job
from paws_extensions.kit.studio.cues import Cue
from paws_extensions.kit.studio.lettering import direction, printable
from paws_extensions.kit.studio.typesetting import typeset
from paws_schemas.errors import UsageError

Position = Literal["bottom", "middle", "top"]

MAX_TRACK_BYTES = 2000  # FFmpeg, and so most players, show no more of one subtitle.
LETTERS_HIGH = 24  # How many letters of the usual size fit in the picture's shorter side.
UPRIGHT_LETTERS_HIGH = 19
PHONE_MARGIN = 0.15  # The share of an upright video, at its head and foot, that phones cover with their own buttons.


@dataclass(frozen=True)
class Captions:
    cues: Sequence[Cue]
    position: Position
    size: float


@dataclass(frozen=True)
class _Stretch:
    """A time, in milliseconds, during which the same text, or none, is shown."""

    start: int
    end: int
    text: str


def _timeline(cues: Sequence[Cue], seconds: float) -> list[_Stretch]:
    """Covers the whole video. Subtitles that overlap are shown one above the other."""
    if all(cue.start >= seconds for cue in cues):
        raise UsageError(
            "subtitles_late",
            f"Every subtitle starts after the video's {seconds:.1f} seconds.",
            "Give times in seconds.",
        )
    length = round(seconds * 1000)
    timed = sorted((round(cue.start * 1000), round(cue.end * 1000), printable(cue.text)) for cue in cues)
    moments = sorted({0, length, *(moment for start, end, _ in timed for moment in (start, end) if moment < length)})
    stretches, upcoming = [], timed[::-1]
    showing: list[tuple[int, int, str]] = []
    for begin, until in pairwise(moments):
        while upcoming and upcoming[-1][0] <= begin:
            showing.append(upcoming.pop())
        showing = [(start, end, text) for start, end, text in showing if begin < end and text]
        stretches.append(_Stretch(begin, until, "\n".join(text for _, _, text in showing)))
    return stretches


async def draw_captions(job: Job, captions: Captions, size: tuple[int, int], seconds: float) -> tuple[list[str], str]:
    """Gives the arguments that make the drawings FFmpeg's second input, and what lays them over a BT.709 chain."""
    if not captions.cues:
        return [], ""
    width, height = size
    upright = height > width
    stretches = _timeline(captions.cues, seconds)
    pages = {text: page for page, text in enumerate(dict.fromkeys(["", *(s.text for s in stretches)]), 1)}
    data = {
        "width": width,
        "height": 2 * max(1, int(height * max(1, captions.size) / 6)),
        "size": captions.size * min(size) / (UPRIGHT_LETTERS_HIGH if upright else LETTERS_HIGH),
        "position": captions.position,
        "captions": [[{"text": line, "dir": direction(line)} for line in text.splitlines()] for text in pages],
    }
    await typeset(Path(__file__).with_name("captions.typ"), data, job.folder, "caption-{p}.png")
    entries = [
        f"file caption-{pages[s.text]}.png\nduration {(s.end - s.start) / 1000}\n"
        for s in [*stretches, _Stretch(0, 1000, stretches[-1].text)]
    ]
    (job.folder / "captions.txt").write_text("".join(entries), encoding="ascii")
    margin = round(height * PHONE_MARGIN) if upright else 0
    top = {"bottom": f"H-h-{margin}", "middle": "(H-h)/2", "top": str(margin)}[captions.position]
    overlay = f"[picture];[1:v]scale={TO_BT709},format=yuva420p[words];[picture][words]overlay=0:{top}"
    return ["-f", "concat", "-i", "captions.txt"], overlay


async def write_track(job: Job, cues: Sequence[Cue], seconds: float) -> list[str]:
    """Writes the text as an MP4 subtitle track, and gives the arguments that make it FFmpeg's next input."""
    import av

    # Only FFmpeg can write the track's header, so it makes a pattern whose packets are then replaced.
    (job.folder / "pattern.srt").write_text("1\n00:00:00,000 --> 00:00:01,000\nx\n", encoding="ascii")
    await job.part(0, 0).run(["-i", "pattern.srt", "-c:s", "mov_text", "pattern.mp4"], 1)
    with av.open(str(job.folder / "pattern.mp4")) as pattern, av.open(str(job.folder / "track.mp4"), "w") as track:
        stream = track.add_stream_from_template(pattern.streams.subtitles[0], opaque=True)
        for stretch in _timeline(cues, seconds):
            words = stretch.text.encode()
            if len(words) > MAX_TRACK_BYTES:
                raise UsageError("subtitle_too_long", f"This subtitle is too long: {stretch.text[:40]}…", "Split it.")
            packet = av.Packet(len(words).to_bytes(2, "big") + words)
            packet.stream, packet.time_base = stream, Fraction(1, 1000)
            packet.pts = packet.dts = stretch.start
            packet.duration = stretch.end - stretch.start
            track.mux(packet)
    return ["-i", "track.mp4"]
