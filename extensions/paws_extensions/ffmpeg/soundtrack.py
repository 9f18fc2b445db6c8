"""Joins recordings into one sound file. One is open at a time, so memory does not grow with their number."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from anyio import to_thread

from paws_common.media.pictures import flattened
from paws_extensions.ffmpeg.edits import SOUND_CODECS
from paws_extensions.ffmpeg.loudness import levelling
from paws_extensions.ffmpeg.program import BYTES_A_SAMPLE, RAW_SOUND, SAMPLE_RATE, STEREO, Job
from paws_extensions.ffmpeg.sources import Source
from paws_extensions.kit.studio.lettering import printable
from paws_extensions.kit.studio.pictures import upright_picture
from paws_schemas.errors import UsageError

COVER_SIDE = 1400
HOLD_A_COVER = (".mp3", ".m4a", ".flac")


async def tagging(job: Job, suffix: str, tags: Mapping[str, str | None], cover: Path | None) -> list[str]:
    """The arguments that tag a file, to follow its first input."""
    arguments = []
    if cover:
        if suffix not in HOLD_A_COVER:
            raise UsageError("output_kind", f"A {suffix} file cannot hold a cover.", "End the name with .mp3 or .m4a.")
        await to_thread.run_sync(_save_cover, cover, job.folder / "cover.jpg")
        arguments += ["-i", "cover.jpg", "-map", "0:a", "-map", "1:v", "-c:v", "copy"]
        arguments += ["-disposition:v", "attached_pic", "-metadata:s:v", "comment=Cover (front)"]
    for name, value in tags.items():
        arguments += ["-metadata", f"{name}={printable(value)}"] if value else []
    # Windows and many cars do not read version 4.
    return [*arguments, *(["-id3v2_version", "3"] if suffix == ".mp3" else [])]


async def join_sounds(
    job: Job, sounds: Sequence[Source], gap: float, loudness: float | None, tags: list[str], target: Path
) -> list[float]:
    """Gives the second at which each begins."""
    levels = await levelling(job.part(0, 0.3), sounds, loudness)
    whole, decoding = job.folder / "all.pcm", job.part(0.3, 0.6)
    starts, seconds = [], 0.0
    for number, sound in enumerate(sounds):
        delay = round(gap * SAMPLE_RATE) if number else 0
        starts.append(seconds + delay / SAMPLE_RATE)
        outputs = ["-map", "0:a:0", "-af", f"{STEREO},{levels[sound.path]},adelay={delay}S:all=1", *RAW_SOUND]
        step = decoding.part(number / len(sounds), (number + 1) / len(sounds))
        await step.run([*sound.arguments, *outputs, "piece.pcm"], sound.duration)
        await job.append("piece.pcm", whole.name)
        seconds = whole.stat().st_size / BYTES_A_SAMPLE / SAMPLE_RATE
    outputs = [*tags, *SOUND_CODECS[target.suffix.lower()], f"file:{target}"]
    await job.part(0.6, 1).run([*RAW_SOUND, "-i", whole.name, *outputs], seconds)
    return starts


def _save_cover(path: Path, target: Path) -> None:
    picture = flattened(upright_picture(path))
    picture.thumbnail((COVER_SIDE, COVER_SIDE))
    picture.save(target, quality=90)
