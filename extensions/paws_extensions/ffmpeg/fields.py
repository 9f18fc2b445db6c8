"""The arguments that several of the tools take, and the records that they give."""

from typing import Annotated

from pydantic import BaseModel, Field

from paws_common.places import FileRecord
from paws_extensions.ffmpeg.captions import Position
from paws_extensions.ffmpeg.cutting import Span
from paws_extensions.kit.studio.cues import Cue
from paws_extensions.kit.studio.outputs import SoundFile, VideoFile

Video = Annotated[str, Field(description="Path of the video.")]
Media = Annotated[str, Field(description="Path of the video or sound.")]
Side = Annotated[int, Field(ge=16, le=4096, multiple_of=2, description="In pixels; an even number.")]
Cues = Annotated[list[Cue] | None, Field(description="Timed subtitles, such as the `cues` from speech.say.")]
CuesOfEach = Annotated[list[list[Cue]] | None, Field(description="A list of subtitles for each file, to be moved.")]
MovedCues = Annotated[list[Cue], Field(description="The subtitles that were given, at their new times.")]
CaptionPosition = Annotated[Position, Field(description="Where captions are drawn.")]
CaptionSize = Annotated[float, Field(ge=0.5, le=3, description="Times the usual size of the letters.")]
Loudness = Annotated[
    float | None, Field(ge=-40, le=-8, description="LUFS to bring each file to; null leaves them as they are.")
]
Tag = Annotated[str | None, Field(max_length=2000, description="A tag that players show.")]


class Film(VideoFile):
    reencoded: bool = Field(description="False if the clips' pictures were kept as they are.")
    cues: MovedCues


class Soundtrack(SoundFile):
    starts: list[float] = Field(description="The second at which each file begins.")
    cues: MovedCues


class Silences(BaseModel):
    silences: list[Span]
    parts: list[Span] = Field(description="The rest, with a margin: give these to keep_parts.")
    duration: float
    threshold: float = Field(description="The level, in dB, under which it counted as silent.")


class MediaFile(FileRecord):
    width: int | None
    height: int | None
    duration: float | None


class Cut(MediaFile):
    cues: MovedCues


class Probed(MediaFile):
    format: str
    taken: str | None = Field(default=None, description="When the camera took it, as ISO text; null if unsaid.")
    fps: float | None = None
    video_codec: str | None = None
    audio_codec: str | None = None
    has_video: bool = False
    has_audio: bool = False
