"""A user's video or sound, and what editing it to the exact frame needs to know."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

from anyio import to_thread

from paws_common.media.readers import audio_stream, video_stream
from paws_extensions.kit.serving import places
from paws_schemas.errors import UsageError

if TYPE_CHECKING:
    from av import Packet, VideoStream
    from av.container import InputContainer

# Playlists, concat lists and picture sequences name further files and links, whatever their own suffix is.
SELF_CONTAINED = "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,gif,wav,w64,aiff,caf,mp3,aac,flac"
_ONLY_THIS_FILE = {"protocol_whitelist": "file", "format_whitelist": SELF_CONTAINED}
MAX_RATE = 120
MAX_PIXELS = 8192 * 4320
MISSING_TAIL = 1.0  # Seconds that a file may fall short of the length that it claims.


@dataclass(frozen=True)
class Track:
    """The picture of a video. `width` and `height` are as shown, after any rotation."""

    index: int
    codec: str
    width: int
    height: int
    rate: Fraction
    frames: int
    end: float
    encoding: tuple[object, ...] | None
    """Equal for tracks whose packets can follow one another as they are; None if these cannot."""


@dataclass(frozen=True)
class Source:
    path: Path
    video: Track | None
    sound_end: float | None
    sound_codec: str | None
    has_mp4_subtitles: bool

    @property
    def duration(self) -> float:
        return max(self.video.end if self.video else 0, self.sound_end or 0)

    @property
    def picture(self) -> Track:
        if not self.video:
            raise UsageError("no_video", f"{self.path.name} has no video in it.", "Give a video file.")
        return self.video

    @property
    def arguments(self) -> list[str]:
        limits = [word for name, value in _ONLY_THIS_FILE.items() for word in (f"-{name}", value)]
        return [*limits, "-i", f"file:{self.path}"]


async def open_source(path: str) -> Source:
    return await to_thread.run_sync(_read, places().existing_file(path))


async def open_sound(path: str) -> Source:
    source = await open_source(path)
    if not source.sound_end:
        raise UsageError("no_sound", f"{source.path.name} has no sound in it.", "Give a file that has.")
    return source


@dataclass
class _Span:
    """What a stream's packets say of it. Headers are often missing, and wrong in a file that was cut short."""

    start: float = float("inf")
    end: float = 0.0
    packets: int = 0
    hidden: int = 0

    def add(self, packet: Packet) -> None:  # type: ignore[type-arg]
        moment = packet.dts if packet.pts is None else packet.pts
        if packet.is_discard:
            self.hidden += 1
        elif moment is not None and packet.time_base:
            self.packets += 1
            self.start = min(self.start, float(moment * packet.time_base))
            self.end = max(self.end, float((moment + (packet.duration or 0)) * packet.time_base))


def _read(path: Path) -> Source:
    import av

    try:
        with av.open(f"file:{path}", container_options=_ONLY_THIS_FILE, metadata_errors="replace") as container:
            return _survey(path, container)
    except av.FFmpegError as error:
        raise UsageError(
            "media_unreadable",
            f"{path.name} is no video or sound file that can be read.",
            "Give a whole file such as an MP4, WebM, WAV or MP3. Playlists are not followed; "
            "ffmpeg.make_clip turns a picture into a video.",
        ) from error


def _survey(path: Path, container: InputContainer) -> Source:
    video, sound = video_stream(container), audio_stream(container)
    spans = {stream.index: _Span() for stream in container.streams}
    for packet in container.demux():
        if packet.size:
            spans.setdefault(packet.stream_index, _Span()).add(packet)
    seen = spans[video.index] if video and video.codec_context else _Span()
    heard = spans[sound.index] if sound else _Span()
    if not seen.packets and not heard.packets:
        raise UsageError("media_empty", f"{path.name} holds no frame and no sound.", "Make the file again.")
    origin = (container.start_time or 0) / 1e6
    claimed, held = (container.duration or 0) / 1e6, max(span.end for span in spans.values())
    if video and held < claimed - MISSING_TAIL:
        raise UsageError(
            "media_truncated",
            f"{path.name} is cut short: it claims {claimed:.1f} seconds and holds {held:.1f}.",
            "Fetch or make the file again.",
        )
    track = _track(path, container, video, seen, origin) if video and seen.packets else None
    subtitled = "mp4" in container.format.name and bool(container.streams.subtitles)
    sound_codec = sound.codec_context.name if sound and sound.codec_context else None
    return Source(path, track, heard.end - origin if heard.packets else None, sound_codec, subtitled)


def _track(path: Path, container: InputContainer, stream: VideoStream, span: _Span, origin: float) -> Track:
    codec = stream.codec_context
    if codec.width * codec.height > MAX_PIXELS:
        raise UsageError("video_too_large", f"{path.name} is {codec.width} by {codec.height}.", "The limit is 8K.")
    rate = Fraction(stream.guessed_rate or stream.average_rate or 25)
    rate = rate if 0 < rate <= MAX_RATE else Fraction(30)
    pixel_shape = stream.sample_aspect_ratio or 1
    width, height = round(codec.width * pixel_shape), codec.height
    rotation = _rotation(path, stream.index)
    if rotation % 180:
        width, height = height, width
    end = max(span.end - origin, float(1 / rate))
    steady = abs(span.start - origin) * rate < 0.5 and abs(end * rate - span.packets) < 0.5 and not span.hidden
    plain = codec.name == "h264" and codec.pix_fmt == "yuv420p" and not rotation and "mp4" in container.format.name
    encoding = (codec.width, codec.height, pixel_shape, rate, codec.extradata) if steady and plain else None
    return Track(stream.index, codec.name, width, height, rate, span.packets, end, encoding)


def _rotation(path: Path, index: int) -> int:
    """A phone stores an upright film on its side, and only a decoded frame tells."""
    import av

    with av.open(f"file:{path}", container_options=_ONLY_THIS_FILE, metadata_errors="replace") as container:
        stream = next(stream for stream in container.streams.video if stream.index == index)
        return next((frame.rotation for frame in container.decode(stream)), 0)
