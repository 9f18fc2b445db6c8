"""Subtitles, drawn into the picture or kept as a track.

Neither way passes through FFmpeg's own text filters: they read braces and backslashes as commands, draw boxes for
missing characters, and are left out of some builds.
"""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

from paws_common.text import read_text
from paws_extensions.ffmpeg.program import TO_BT709, Job
from paws_extensions.kit.studio.cues import Cue
from paws_extensions.kit.studio.lettering import printable
from paws_extensions.kit.studio.typesetting import typeset
from paws_schemas.errors import UsageError

MAX_TRACK_BYTES = 2000  # FFmpeg, and so most players, show no more of one subtitle.
_TIME = r"(?:(\d{1,3}):)?(\d{1,2}):(\d{1,2})[.,](\d{1,3})"
_TIMING = re.compile(rf"\s*{_TIME}\s*-->\s*{_TIME}")
_STYLING = re.compile(r"</?(?:[biuc]|font|v|lang|ruby|rt)(?:[ .][^<>]*)?>|<[\d:.]+>|\{\\an\d\}", re.IGNORECASE)


@dataclass(frozen=True)
class _Stretch:
    """A time, in milliseconds, during which the same text, or none, is shown."""

    start: int
    end: int
    text: str


def read_cues(path: Path) -> list[Cue]:
    """From an SRT or WebVTT file, without its styling."""
    lines = read_text(path).split("\n")
    timings = [number for number, line in enumerate(lines) if "-->" in line and re.match(r"\s*\d+:", line)]
    cues = []
    for number, following in pairwise([*timings, len(lines)]):
        timing = _TIMING.match(lines[number])
        start, end = (_seconds(timing.groups()[:4]), _seconds(timing.groups()[4:])) if timing else (1, 0)
        if end < start:
            raise UsageError(
                "subtitles_invalid",
                f"Line {number + 1} of {path.name} is not a start and a later end.",
                "Write it as 00:00:01,000 --> 00:00:03,500.",
            )
        body = [line.strip() for line in lines[number + 1 : following]]
        if "" in body:
            body = body[: body.index("")]
        elif following < len(lines) and body and body[-1].isdigit():
            body.pop()
        text = _STYLING.sub("", "\n".join(body))
        if end > start:
            cues.append(Cue(start=start, end=end, text=html.unescape(text) if lines[0].startswith("WEBVTT") else text))
    if not cues:
        raise UsageError("subtitles_invalid", f"{path.name} holds no subtitles.", "Give an SRT or WebVTT file.")
    return cues


def _seconds(parts: Sequence[str | None]) -> float:
    hours, minutes, seconds, fraction = (part or "0" for part in parts)
    return int(hours) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction}")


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
    return [
        _Stretch(begin, until, "\n".join(text for start, end, text in timed if start <= begin < end and text))
        for begin, until in pairwise(moments)
    ]


async def draw_captions(job: Job, cues: Sequence[Cue], width: int, height: int, seconds: float) -> list[str]:
    """Draws the captions, and gives the arguments that make them FFmpeg's next input."""
    stretches = _timeline(cues, seconds)
    pages = {text: page for page, text in enumerate(dict.fromkeys(["", *(s.text for s in stretches)]), 1)}
    size = min(width, height) / 24
    data = {"width": width, "height": 2 * max(1, height // 6), "size": size, "captions": list(pages)}
    await typeset(Path(__file__).with_name("captions.typ"), data, job.folder, "caption-{p}.png")
    entries = [
        f"file caption-{pages[s.text]}.png\nduration {(s.end - s.start) / 1000}\n"
        for s in [*stretches, _Stretch(0, 1000, stretches[-1].text)]
    ]
    (job.folder / "captions.txt").write_text("".join(entries), encoding="ascii")
    return ["-f", "concat", "-i", "captions.txt"]


def with_captions(picture: str, captions: str) -> str:
    """The filters that lay the input `captions` over the BT.709 stream `picture`."""
    return f"[{captions}]scale={TO_BT709},format=yuva420p[words];[{picture}][words]overlay=0:H-h"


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
