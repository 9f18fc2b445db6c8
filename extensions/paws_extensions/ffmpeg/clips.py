"""Turns a still picture into a clip."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from paws_extensions.ffmpeg.camera import Camera
from paws_extensions.ffmpeg.program import AAC, H264, STEREO, STREAMABLE, TAG_BT709, Job
from paws_extensions.ffmpeg.sources import Source
from paws_extensions.ffmpeg.subtitles import draw_captions, with_captions
from paws_extensions.kit.studio.cues import Cue


@dataclass(frozen=True)
class Shot:
    width: int
    height: int
    fps: int
    frames: int
    fade: float


async def film(job: Job, camera: Camera, shot: Shot, sound: Source | None, cues: Sequence[Cue], target: Path) -> None:
    seconds = shot.frames / shot.fps
    inputs = ["-f", "rawvideo", "-pix_fmt", "yuv420p", "-s", f"{shot.width}x{shot.height}", "-r", str(shot.fps)]
    inputs += ["-i", "pipe:0"]
    graph = f"[0:v]setsar=1,{TAG_BT709}"
    if cues:
        inputs += await draw_captions(job, cues, shot.width, shot.height, seconds)
        graph += f"[picture];{with_captions('picture', '1:v')}"
    if fade := min(shot.fade, seconds / 2):
        graph += f",fade=in:d={fade:.3f},fade=out:d={fade:.3f}:st={seconds - fade:.3f}"
    graph += f",trim=end_frame={shot.frames}[v]"
    outputs = ["-map", "[v]", *H264]
    if sound:
        inputs += sound.arguments
        graph += f";[{2 if cues else 1}:a:0]{STEREO},apad,atrim=end={seconds:.6f}[a]"
        outputs += ["-map", "[a]", *AAC]
    arguments = [*inputs, "-filter_complex", graph, *outputs, *STREAMABLE, f"file:{target}"]
    await job.run(arguments, seconds, feed=camera.film(shot.frames))
