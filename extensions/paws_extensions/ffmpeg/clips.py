"""Turns a still picture into a clip."""

from dataclasses import dataclass
from pathlib import Path

from paws_extensions.ffmpeg.camera import Camera
from paws_extensions.ffmpeg.captions import Captions, draw_captions
from paws_extensions.ffmpeg.program import AAC, EXACT_FRAMES, H264, STEREO, STREAMABLE, TAG_BT709, Job
from paws_extensions.ffmpeg.sources import Source

HASTY = ["-preset", "ultrafast", "-crf", "26"]


@dataclass(frozen=True)
class Shot:
    width: int
    height: int
    fps: int
    frames: int
    fade: float
    draft: bool


async def film(job: Job, camera: Camera, shot: Shot, sound: Source | None, captions: Captions, target: Path) -> None:
    seconds = shot.frames / shot.fps
    inputs = ["-f", "rawvideo", "-pix_fmt", "yuv420p", "-s", f"{shot.width}x{shot.height}", "-r", str(shot.fps)]
    inputs += ["-i", "pipe:0"]
    words, overlay = await draw_captions(job, captions, (shot.width, shot.height), seconds)
    inputs += words
    graph = f"[0:v]setsar=1,{TAG_BT709}{overlay}"
    if fade := min(shot.fade, seconds / 2):
        graph += f",fade=in:d={fade:.3f},fade=out:d={fade:.3f}:st={seconds - fade:.3f}"
    graph += f",trim=end_frame={shot.frames}[v]"
    outputs = ["-map", "[v]", *H264, *(HASTY if shot.draft else []), *EXACT_FRAMES]
    if sound:
        inputs += sound.arguments
        graph += f";[{2 if words else 1}:a:0]{STEREO},apad,atrim=end={seconds:.6f}[a]"
        outputs += ["-map", "[a]", *AAC]
    arguments = [*inputs, "-filter_complex", graph, *outputs, *STREAMABLE, f"file:{target}"]
    await job.run(arguments, seconds, feed=camera.film(shot.frames))
