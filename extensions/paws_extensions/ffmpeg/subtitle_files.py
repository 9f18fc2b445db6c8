"""Reads and writes files of subtitles, without their styling.

pysubs2 reads the styled formats. It is not used for SRT and WebVTT, where it takes braces and backslashes for commands,
and shows a faulty time, a note or a cue's name as part of the subtitle before.
"""

import html
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from paws_common.text import read_text
from paws_extensions.kit.studio.cues import Cue
from paws_extensions.kit.studio.lettering import printable
from paws_schemas.errors import UsageError

WRITTEN = [".srt", ".vtt"]
_TIME = r"(?:(\d{1,3}):)?(\d{1,2}):(\d{1,2})(?:[.,:](\d+))?"
_ARROW = r"\s*[-–—]{1,2}\s?>\s*"
_TIMING = re.compile(rf"{_TIME}{_ARROW}{_TIME}(?:\s|$)")
_MEANT_AS_TIMING = re.compile(rf"-?\d+:\d[\d:.,]*{_ARROW}|\d+:.*-->")
_STYLING = re.compile(
    r"</?(?:[biucs]|font|span|v|lang|ruby|rt)(?:[ .][^<>]*)?>|<[\d:.]+>|\{\\(?:an?\d|[biu][01]|pos\()[^{}]*\}",
    re.IGNORECASE,
)
_LINE_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_VTT_BLOCK = re.compile(r"(?:NOTE|STYLE|REGION)\b")


def read_cues(path: Path) -> list[Cue]:
    text = read_text(path)
    lines = [line.strip() for line in text.split("\n")]
    timings = [number for number, line in enumerate(lines) if _MEANT_AS_TIMING.match(line)]
    cues = _plain_cues(path, lines, timings) if timings else _styled_cues(text)
    if not cues:
        raise UsageError(
            "subtitles_invalid", f"{path.name} holds no subtitles.", "Give an SRT, WebVTT, ASS, SSA or TTML file."
        )
    return sorted(cues, key=lambda cue: cue.start)


def _plain_cues(path: Path, lines: list[str], timings: list[int]) -> list[Cue]:
    is_vtt = next(filter(None, lines)).startswith("WEBVTT")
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
        body = lines[number + 1 : following]
        if following < len(lines):
            numbered = number > 0 and any(line.isdigit() for line in lines[max(0, number - 2) : number])
            body = _without_next_name(body, is_vtt, numbered)
        blocks = (block.strip() for block in "\n".join(body).split("\n\n"))
        text = "\n".join(block for block in blocks if block and not (is_vtt and _VTT_BLOCK.match(block)))
        text = _STYLING.sub("", _LINE_BREAK.sub("\n", text))
        if end > start and text.strip():
            cues.append(Cue(start=start, end=end, text=html.unescape(text) if is_vtt else text))
    return cues


def _without_next_name(body: list[str], is_vtt: bool, numbered: bool) -> list[str]:
    """What stands above a time is that cue's number, or in WebVTT any name."""
    written = [place for place, line in enumerate(body) if line]
    if not written:
        return []
    last = written[-1]
    touches = last == len(body) - 1
    is_number = body[last].lstrip("\ufeff").isdigit() and (touches or (numbered and len(written) > 1))
    return body[:last] if is_number or (is_vtt and touches and last and not body[last - 1]) else body


def _seconds(parts: Sequence[str | None]) -> float:
    hours, minutes, seconds, fraction = (part or "0" for part in parts)
    return round(int(hours) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction}"), 3)


def _styled_cues(text: str) -> list[Cue]:
    from pysubs2 import SSAFile

    try:
        events = SSAFile.from_string(text).get_text_events()
    except Exception:  # Its parsers raise built-in errors of many kinds.
        return []
    return [
        Cue(text=event.plaintext.strip(), start=max(0, event.start) / 1000, end=event.end / 1000)
        for event in events
        if event.end > max(0, event.start) and event.plaintext.strip()
    ]


def write_cues(cues: Sequence[Cue], path: Path) -> None:
    from pysubs2.formats.subrip import SubripFormat
    from pysubs2.formats.webvtt import WebVTTFormat

    is_vtt = path.suffix.lower() == ".vtt"
    stamp = (WebVTTFormat if is_vtt else SubripFormat).ms_to_timestamp
    blocks = ["WEBVTT"] if is_vtt else []
    worded = sorted((cue for cue in cues if printable(cue.text)), key=lambda cue: cue.start)
    for number, cue in enumerate(worded, 1):
        # An empty line would end the subtitle, and an arrow could begin another.
        text = "\n".join(filter(str.strip, printable(cue.text).split("\n")))
        text = html.escape(text, quote=False) if is_vtt else text.replace("-->", "→")
        blocks.append(f"{number}\n{stamp(round(cue.start * 1000))} --> {stamp(round(cue.end * 1000))}\n{text}")
    path.write_text("".join(f"{block}\n\n" for block in blocks), encoding="utf-8", newline="\n")
