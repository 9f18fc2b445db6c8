"""Changes to one video or sound file."""

import math
import shutil
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

from paws_extensions.ffmpeg.captions import Captions, draw_captions, write_track
from paws_extensions.ffmpeg.program import (
    AAC,
    EVEN_SIZE,
    EXACT_FRAMES,
    H264,
    STEREO,
    STREAMABLE,
    TAG_BT709,
    THREADS,
    TO_BT709,
    Job,
)
from paws_extensions.ffmpeg.reframing import Frame
from paws_extensions.ffmpeg.sources import Source
from paws_extensions.kit.studio.cues import Cue
from paws_schemas.errors import UsageError

_OPUS = ["-c:a", "libopus", "-b:a", "128k", "-ac", "2"]
_VP9 = ["-c:v", "libvpx-vp9", "-crf", "32", "-b:v", "0", "-cpu-used", "5", "-pix_fmt", "yuv420p", "-threads", THREADS]
VIDEO_CODECS = {
    ".mp4": [*H264, *AAC, *STREAMABLE],
    ".mov": [*H264, *AAC, *STREAMABLE],
    ".mkv": [*H264, *AAC],
    ".webm": [*_VP9, *_OPUS],
    ".gif": [],
}
SOUND_CODECS = {
    ".wav": ["-c:a", "pcm_s16le"],
    ".mp3": ["-c:a", "libmp3lame", "-q:a", "2"],
    ".m4a": [*AAC, *STREAMABLE],
    ".flac": ["-c:a", "flac"],
    ".ogg": _OPUS,
}
GIF_RATE = 12
TAIL = 2.0  # Seconds before the end at which the search for the last frame starts.
MUSIC_FADE = 2.0
CAPTION_RATE = 10  # Frames a second, at least, so that no caption falls between two frames.


async def transcode(
    job: Job,
    source: Source,
    target: Path,
    *,
    width: int | None = None,
    fps: float | None = None,
    start: float = 0,
    end: float | None = None,
) -> None:
    suffix = target.suffix.lower()
    seconds = min(end or source.duration, source.duration) - start
    inputs = [*(["-ss", f"{start:.6f}"] if start else []), *source.arguments]
    if suffix in SOUND_CODECS:
        if not source.sound_end:
            raise UsageError("no_sound", f"{source.path.name} has no sound to put in a {suffix} file.")
        outputs = ["-map", "0:a:0", *SOUND_CODECS[suffix]]
    else:
        track = source.picture
        rate = fps or (min(Fraction(GIF_RATE), track.rate) if suffix == ".gif" else None)
        if track.steady:
            filters = [*([f"fps={rate}"] if rate else []), track.standard_colour]
        else:
            inputs = source.starting_at(start)
            filters = [track.paced(rate or track.rate), f"trim=end={seconds:.6f}"]
        height = max(2, 2 * round((width or 0) * track.height / track.width / 2))
        filters.append(f"scale={width}:{height},setsar=1" if width else EVEN_SIZE)
        if suffix == ".gif":
            # One palette for the whole film would keep every frame in memory until the end.
            filters.append("split[a][b];[a]palettegen=stats_mode=single[colours];[b][colours]paletteuse=new=1")
        outputs = ["-map", f"0:{track.index}", "-vf", ",".join(filters), *VIDEO_CODECS[suffix]]
        if suffix != ".gif":
            outputs += ["-map", "0:a:0?", *([] if track.steady else ["-af", "atrim=start=0", *EXACT_FRAMES])]
        if suffix in (".mp4", ".mov"):
            outputs += _kept_subtitles(source, "mov_text")
    limit = ["-t", f"{seconds:.6f}"] if end else []
    await job.run([*inputs, *outputs, *limit, f"file:{target}"], seconds)


async def save_last_frame(job: Job, source: Source, target: Path) -> None:
    track, frame = source.picture, job.folder / f"frame{target.suffix}"
    # A JPEG would keep the video's colour matrix, which no viewer expects of it.
    pixels = ",format=rgb24" if target.suffix.lower() == ".png" else ":out_color_matrix=bt601:out_range=pc"
    filters = f"{track.standard_colour},scale={track.width}:{track.height}{pixels},setsar=1"
    outputs = ["-map", f"0:{track.index}", "-vf", filters, "-q:v", "2"]
    outputs += ["-compression_level", "1", "-update", "1", frame.name]
    # A last frame that is held for long, or a file without an index, shows nothing near the end.
    for start in dict.fromkeys((max(0.0, track.end - min(TAIL, float(5 / track.rate))), 0.0)):
        await job.run([*(["-ss", f"{start:.6f}"] if start else []), *source.arguments, *outputs], track.end - start)
        if frame.exists():
            shutil.move(frame, target)
            return
    raise UsageError("no_video", f"No frame of {source.path.name} can be decoded.", "Make the file again.")


async def mix(
    job: Job, video: Source, sound: Source, target: Path, *, volume: float, loop: bool, duck: bool, replace: bool
) -> None:
    seconds = video.duration
    graph = f"[1:a:0]{STEREO},volume={volume:.4f},apad,atrim=end={seconds:.6f}"
    if loop or sound.duration > seconds + MUSIC_FADE:
        fade = min(MUSIC_FADE, seconds / 4)
        graph += f",afade=out:st={seconds - fade:.6f}:d={fade:.6f}"
    if video.sound_end and not replace:
        graph += f"[added];[0:a:0]{STEREO},apad,atrim=end={seconds:.6f}"
        if duck:
            graph += (
                ",asplit[own][key];[added][key]sidechaincompress=threshold=0.02:ratio=8:attack=30:release=600[under];"
                "[own][under]"
            )
        else:
            graph += "[own];[own][added]"
        graph += "amix=duration=first:normalize=0,alimiter=level=0"
    inputs = [*video.arguments, *(["-stream_loop", "-1"] if loop else []), *sound.arguments]
    outputs = [*_kept_picture(video), "-map", "[a]", *AAC, *_kept_subtitles(video, "copy"), *STREAMABLE]
    await job.run([*inputs, "-filter_complex", f"{graph}[a]", *outputs, f"file:{target}"], seconds)


async def redraw(job: Job, video: Source, frame: Frame | None, captions: Captions, target: Path) -> None:
    """Gives the picture a new frame, captions, or both, in one encoding."""
    track = video.picture
    rate = track.rate * (math.ceil(CAPTION_RATE / track.rate) if captions.cues else 1)
    size = (frame.width, frame.height) if frame else (track.width + track.width % 2, track.height + track.height % 2)
    shaping = frame.filters(track) if frame else f"scale={size[0]}:{size[1]}:{TO_BT709}"
    words, overlay = await draw_captions(job, captions, size, video.duration)
    graph = (
        f"[0:{track.index}]{track.paced(rate)},{shaping},setsar=1,format=yuv420p,{TAG_BT709}{overlay},"
        f"trim=end_frame={video.frames_at(rate)}[v]"
    )
    outputs = ["-filter_complex", graph, "-map", "[v]", *H264, *EXACT_FRAMES, *_kept_sound_and_subtitles(video)]
    await job.run([*video.arguments, *words, *outputs, *STREAMABLE, f"file:{target}"], video.duration)


async def add_track(job: Job, video: Source, cues: Sequence[Cue], language: str, target: Path) -> None:
    words = await write_track(job, cues, video.duration)
    outputs = [*_kept_picture(video), "-map", "1:s", "-c:s", "copy", "-metadata:s:s:0", f"language={language}"]
    outputs += _kept_sound_and_subtitles(video)
    await job.run([*video.arguments, *words, *outputs, *STREAMABLE, f"file:{target}"], video.duration)


def _kept_picture(source: Source) -> list[str]:
    track = source.picture
    fits_mp4 = track.codec in ("h264", "hevc", "av1")
    encoded = ["-vf", f"{track.standard_colour},{EVEN_SIZE}", *H264]
    return ["-map", f"0:{track.index}", *(["-c:v", "copy"] if fits_mp4 else encoded)]


def _kept_sound_and_subtitles(source: Source) -> list[str]:
    codec = ["-c:a", "copy"] if source.sound_codec in ("aac", "mp3") else AAC
    return ["-map", "0:a?", *codec, *_kept_subtitles(source, "copy")]


def _kept_subtitles(source: Source, codec: str) -> list[str]:
    return ["-map", "0:s", "-c:s", codec] if source.has_mp4_subtitles else []
