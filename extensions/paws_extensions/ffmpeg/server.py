"""The tools of the `ffmpeg` extension."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from anyio import to_thread
from mcp.server.mcpserver import Context
from pydantic import Field

from paws_common.media.measures import measure
from paws_common.places import Draft, FileRecord, file_record
from paws_extensions.ffmpeg import clips, edits, joining
from paws_extensions.ffmpeg.camera import Camera, Motion
from paws_extensions.ffmpeg.program import Job
from paws_extensions.ffmpeg.sources import MAX_RATE, open_sound, open_source
from paws_extensions.ffmpeg.subtitles import read_cues
from paws_extensions.kit.serving import CREATES, READ_ONLY, Extension, places
from paws_extensions.kit.studio.children import scratch_folder
from paws_extensions.kit.studio.cues import Cue
from paws_extensions.kit.studio.outputs import Output, PictureFile, VideoFile, measured, output_name
from paws_schemas.errors import UsageError

server = Extension(
    "ffmpeg", "Makes clips from pictures and narration, joins them into films, and edits video and sound."
)

STILL_SECONDS = 5
ANY_MEDIA = [*edits.VIDEO_CODECS, *edits.SOUND_CODECS]

Video = Annotated[str, Field(description="Path of the video.")]
Media = Annotated[str, Field(description="Path of the video or sound.")]
Side = Annotated[int, Field(ge=16, le=4096, multiple_of=2, description="In pixels; an even number.")]
Cues = Annotated[list[Cue] | None, Field(description="Timed subtitles, such as the `cues` from speech.say.")]


class Film(VideoFile):
    reencoded: bool = Field(description="False if the clips' pictures were kept as they are.")


class MediaFile(FileRecord):
    width: int | None
    height: int | None
    duration: float | None


class Probed(MediaFile):
    format: str
    fps: float | None = None
    video_codec: str | None = None
    audio_codec: str | None = None
    has_video: bool = False
    has_audio: bool = False


@contextmanager
def _making(output: str, suffixes: list[str], context: Context[Any, Any]) -> Iterator[tuple[Job, Draft]]:
    name = output_name(output, suffixes)
    reported = -1

    async def report(share: float) -> None:
        nonlocal reported
        if (percent := int(share * 100)) > reported:
            reported = percent
            await context.report_progress(percent, 100, f"Making {Path(name).name}")

    with places().new_file(name) as draft, scratch_folder() as folder:
        yield Job(folder, report), draft


@server.tool(annotations=CREATES)
async def make_clip(
    context: Context[Any, Any],
    image: Annotated[str, Field(description="Path of the picture.")],
    audio: Annotated[str | None, Field(description="Path of narration or other sound.")] = None,
    seconds: Annotated[float | None, Field(gt=0, le=7200, description="If unsaid, that of the audio, or 5.")] = None,
    caption: Annotated[str | None, Field(description="Text shown throughout, exactly as typed.")] = None,
    cues: Cues = None,
    motion: Annotated[Motion, Field(description="How the camera moves.")] = "zoom_in",
    fade: Annotated[float, Field(ge=0, le=10, description="Seconds to fade from and to black.")] = 0,
    crop: Annotated[bool, Field(description="Crop the picture to fill the frame; otherwise add black bars.")] = True,
    width: Side = 1280,
    height: Side = 720,
    fps: Annotated[int, Field(ge=1, le=60, description="Frames a second.")] = 25,
    output: Output = "clip.mp4",
) -> VideoFile:
    """Make an MP4 clip from a still picture, with a slow pan and zoom, and optionally narration and subtitles."""
    sound = await open_sound(audio) if audio is not None else None
    camera = await to_thread.run_sync(Camera, places().existing_file(image), width, height, motion, crop)
    frames = round(seconds * fps) if seconds else math.ceil((sound.duration if sound else STILL_SECONDS) * fps)
    shot = clips.Shot(width, height, fps, max(1, frames), fade)
    shown = [*([Cue(text=caption, start=0, end=shot.frames / fps)] if caption else []), *(cues or [])]
    with _making(output, [".mp4"], context) as (job, draft):
        await clips.film(job, camera, shot, sound, shown, draft.path)
    return VideoFile.model_validate(await measured(draft.path))


@server.tool(annotations=CREATES)
async def combine_videos(
    context: Context[Any, Any],
    videos: Annotated[list[str], Field(min_length=1, description="Paths of the clips, in order.")],
    output: Output = "film.mp4",
    crossfade: Annotated[float, Field(ge=0, le=10, description="Seconds by which clips overlap; slower.")] = 0,
) -> Film:
    """Join video clips into one MP4 film. Clips that differ in size, frame rate or sound are made alike."""
    sources = [await open_source(video) for video in videos]
    with _making(output, [".mp4"], context) as (job, draft):
        reencoded = await joining.join(job, sources, crossfade, draft.path)
    return Film.model_validate({**await measured(draft.path), "reencoded": reencoded})


@server.tool(annotations=CREATES)
async def last_frame(context: Context[Any, Any], video: Video, output: Output = "frame.png") -> PictureFile:
    """Save the last frame of a video as a picture, for instance to begin the next shot from."""
    source = await open_source(video)
    with _making(output, [".png", ".jpg", ".jpeg"], context) as (job, draft):
        await edits.save_last_frame(job, source, draft.path)
    return PictureFile.model_validate(await measured(draft.path))


@server.tool(annotations=CREATES)
async def convert(
    context: Context[Any, Any],
    file: Media,
    output: Annotated[str, Field(description=f"File name, whose ending picks the format: {' '.join(ANY_MEDIA)}")],
    width: Annotated[
        int | None, Field(ge=16, le=4096, multiple_of=2, description="New width; keeps the shape.")
    ] = None,
    fps: Annotated[float | None, Field(ge=1, le=MAX_RATE, description="New frames a second.")] = None,
) -> MediaFile:
    """Convert a video or sound to another format, size or frame rate, or take the sound out of a video."""
    source = await open_source(file)
    with _making(output, ANY_MEDIA if source.video else list(edits.SOUND_CODECS), context) as (job, draft):
        await edits.transcode(job, source, draft.path, width=width, fps=fps)
    return MediaFile.model_validate(await measured(draft.path))


@server.tool(annotations=CREATES)
async def trim(
    context: Context[Any, Any],
    file: Media,
    start: Annotated[float, Field(ge=0, description="Seconds from the beginning.")] = 0,
    end: Annotated[float | None, Field(gt=0, description="Seconds from the beginning; the end if unsaid.")] = None,
    output: Output = "trimmed",
) -> MediaFile:
    """Cut out and keep one part of a video or sound, to the exact frame."""
    source = await open_source(file)
    stop = min(end or source.duration, source.duration)
    if stop - start < (0.999 / source.video.rate if source.video else 0.001):
        raise UsageError(
            "nothing_to_keep",
            f"{source.path.name} lasts {source.duration:.2f} seconds, so nothing lies between {start} and {stop:.2f}.",
            "Give an earlier start or a later end.",
        )
    with _making(output, ANY_MEDIA if source.video else list(edits.SOUND_CODECS), context) as (job, draft):
        await edits.transcode(job, source, draft.path, start=start, end=end)
    return MediaFile.model_validate(await measured(draft.path))


@server.tool(annotations=CREATES)
async def add_audio(
    context: Context[Any, Any],
    video: Video,
    audio: Annotated[str, Field(description="Path of the music or other sound.")],
    volume: Annotated[float, Field(gt=0, le=4, description="Of the added sound; 0.3 suits music.")] = 1,
    loop: Annotated[bool, Field(description="Repeat it until the video ends.")] = False,
    duck: Annotated[bool, Field(description="Lower it while the video's own sound, such as speech, is heard.")] = True,
    replace: Annotated[bool, Field(description="Drop the video's own sound.")] = False,
    output: Output = "with-audio.mp4",
) -> VideoFile:
    """Add music or narration to a video, which keeps its length. Music is ducked under speech."""
    source, sound = await open_source(video), await open_sound(audio)
    with _making(output, [".mp4"], context) as (job, draft):
        await edits.mix(job, source, sound, draft.path, volume=volume, loop=loop, duck=duck, replace=replace)
    return VideoFile.model_validate(await measured(draft.path))


@server.tool(annotations=CREATES)
async def add_subtitles(
    context: Context[Any, Any],
    video: Video,
    subtitles: Annotated[str | None, Field(description="Path of an SRT or WebVTT file; or give cues.")] = None,
    cues: Cues = None,
    burn: Annotated[bool, Field(description="Draw them into the picture, instead of adding a track.")] = False,
    language: Annotated[str, Field(pattern="^[a-z]{3}$", description="Of the track, such as eng or fra.")] = "und",
    output: Output = "subtitled.mp4",
) -> VideoFile:
    """Add subtitles to a video, as a track that viewers can switch on, or burned into the picture."""
    if bool(subtitles) == bool(cues):
        raise UsageError("subtitles_unclear", "Give either subtitles (a file) or cues (a list), and not both.")
    source = await open_source(video)
    shown = await to_thread.run_sync(read_cues, places().existing_file(subtitles)) if subtitles else cues or []
    with _making(output, [".mp4"], context) as (job, draft):
        await edits.subtitle(job, source, shown, draft.path, burn=burn, language=language)
    return VideoFile.model_validate(await measured(draft.path))


@server.tool(annotations=READ_ONLY)
async def probe(file: Annotated[str, Field(description="Path of the video, sound or picture.")]) -> Probed:
    """Measure a video, sound or picture: format, duration, size in pixels, frame rate and codecs."""
    path = places().existing_file(file)
    info = await to_thread.run_sync(measure, path)
    found = Probed(
        **file_record(path).model_dump(),
        format=info.format,
        width=info.width,
        height=info.height,
        duration=info.duration,
    )
    if info.kind in ("video", "audio"):
        source = await open_source(file)
        found.has_audio, found.audio_codec = bool(source.sound_end), source.sound_codec
        if track := source.video:
            found.has_video, found.video_codec, found.fps = True, track.codec, round(float(track.rate), 3)
    return found
