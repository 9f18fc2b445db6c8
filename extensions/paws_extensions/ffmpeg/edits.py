"""Changes to one video or sound file."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from paws_extensions.ffmpeg.program import AAC, EVEN_SIZE, H264, STEREO, STREAMABLE, TAG_BT709, THREADS, TO_BT709, Job
from paws_extensions.ffmpeg.sources import Source
from paws_extensions.ffmpeg.subtitles import draw_captions, with_captions, write_track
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
    if suffix in SOUND_CODECS:
        if not source.sound_end:
            raise UsageError("no_sound", f"{source.path.name} has no sound to put in a {suffix} file.")
        outputs = ["-map", "0:a:0", *SOUND_CODECS[suffix]]
    else:
        track = source.picture
        rate = fps or (min(GIF_RATE, track.rate) if suffix == ".gif" else None)
        filters = [f"fps={rate}"] if rate else []
        height = max(2, 2 * round((width or 0) * track.height / track.width / 2))
        filters.append(f"scale={width}:{height},setsar=1" if width else EVEN_SIZE)
        if suffix == ".gif":
            # One palette for the whole film would keep every frame in memory until the end.
            filters.append("split[a][b];[a]palettegen=stats_mode=single[colours];[b][colours]paletteuse=new=1")
        outputs = ["-map", f"0:{track.index}", "-vf", ",".join(filters), *VIDEO_CODECS[suffix]]
        if suffix != ".gif":
            outputs += ["-map", "0:a:0?"]
        if suffix in (".mp4", ".mov"):
            outputs += _kept_subtitles(source, "mov_text")
    seek = ["-ss", f"{start:.6f}"] if start else []
    limit = ["-t", f"{seconds:.6f}"] if end else []
    await job.run([*seek, *source.arguments, *outputs, *limit, f"file:{target}"], seconds)


async def save_last_frame(job: Job, source: Source, target: Path) -> None:
    track, frame = source.picture, job.folder / f"frame{target.suffix}"
    outputs = ["-map", f"0:{track.index}", "-vf", f"scale={track.width}:{track.height},setsar=1", "-q:v", "2"]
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


async def subtitle(job: Job, video: Source, cues: Sequence[Cue], target: Path, *, burn: bool, language: str) -> None:
    track = video.picture
    if burn:
        width, height = track.width + track.width % 2, track.height + track.height % 2
        words = await draw_captions(job, cues, width, height, video.duration)
        graph = (
            f"[0:{track.index}]scale={width}:{height}:{TO_BT709},setsar=1,format=yuv420p,{TAG_BT709}[picture];"
            f"{with_captions('picture', '1:v')}:shortest=1[v]"
        )
        outputs = ["-filter_complex", graph, "-map", "[v]", *H264]
    else:
        words = await write_track(job, cues, video.duration)
        outputs = [*_kept_picture(video), "-map", "1:s", "-c:s", "copy", "-metadata:s:s:0", f"language={language}"]
    outputs += ["-map", "0:a?", *(["-c:a", "copy"] if video.sound_codec in ("aac", "mp3") else AAC)]
    outputs += _kept_subtitles(video, "copy")
    await job.run([*video.arguments, *words, *outputs, *STREAMABLE, f"file:{target}"], video.duration)


def _kept_picture(source: Source) -> list[str]:
    fits_mp4 = source.picture.codec in ("h264", "hevc", "av1")
    return ["-map", f"0:{source.picture.index}", *(["-c:v", "copy"] if fits_mp4 else ["-vf", EVEN_SIZE, *H264])]


def _kept_subtitles(source: Source, codec: str) -> list[str]:
    return ["-map", "0:s", "-c:s", codec] if source.has_mp4_subtitles else []
