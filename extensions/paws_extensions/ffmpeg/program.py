"""Finds and runs FFmpeg. It works in a scratch folder under fixed names, so no user's text enters a filter."""

import os
import shutil
import subprocess
from collections.abc import AsyncIterable, Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from anyio import to_thread

from paws_extensions.kit.studio.children import run_child
from paws_schemas.errors import UsageError

SAMPLE_RATE = 48_000
LISTING_TIMEOUT = 30  # Seconds for the system's FFmpeg to list its encoders.

# Each thread holds frames of its own, so a large machine must not use all of its cores for one file.
THREADS = str(min(8, os.cpu_count() or 2))
H264 = ["-c:v", "libx264", "-preset", "veryfast", "-crf", "21", "-pix_fmt", "yuv420p", "-threads", THREADS]
AAC = ["-c:a", "aac", "-b:a", "160k", "-aac_coder", "fast", "-ar", str(SAMPLE_RATE), "-ac", "2"]
STREAMABLE = ["-movflags", "+faststart"]
TAG_BT709 = "setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=bt709"
TO_BT709 = "out_color_matrix=bt709:out_range=tv"
EVEN_SIZE = "scale='max(2,trunc(iw/2)*2)':'max(2,trunc(ih/2)*2)'"
STEREO = f"aresample={SAMPLE_RATE}:async=1:first_pts=0,aformat=sample_fmts=fltp:channel_layouts=stereo"


@cache
def executable() -> str:
    """The system's FFmpeg if it runs and can write H.264, otherwise the one from imageio-ffmpeg."""
    if system := shutil.which("ffmpeg"):
        with suppress(OSError, subprocess.SubprocessError):
            listing = subprocess.run(
                [system, "-encoders"], stdin=subprocess.DEVNULL, capture_output=True, timeout=LISTING_TIMEOUT
            )
            if b"libx264" in listing.stdout:
                return system
    import imageio_ffmpeg

    return str(imageio_ffmpeg.get_ffmpeg_exe())


@dataclass(frozen=True)
class Job:
    """One call's scratch folder, and where its progress goes, as a share from 0 to 1."""

    folder: Path
    report: Callable[[float], Awaitable[None]]

    def part(self, start: float, end: float) -> "Job":
        return Job(self.folder, lambda share: self.report(start + share * (end - start)))

    async def run(self, arguments: Sequence[str], seconds: float, feed: AsyncIterable[bytes] | None = None) -> None:
        """`seconds` is the length of what is being written."""

        async def follow(line: str) -> None:
            name, _, value = line.partition("=")
            if name == "out_time_us" and value.isdigit():
                await self.report(min(1.0, int(value) / 1e6 / max(seconds, 0.001)))

        program = await to_thread.run_sync(executable)
        command = [program, "-nostdin", "-y", "-v", "error", "-progress", "pipe:1", *arguments]
        ending = await run_child(command, self.folder, feed=feed, on_line=follow)
        if ending.status:
            reason = " ".join(ending.complaint.splitlines()[-4:]) or f"It ended with status {ending.status}."
            raise UsageError("ffmpeg_failed", f"FFmpeg failed: {reason}", "Look at the inputs with ffmpeg.probe.")
        await self.report(1.0)
