"""Fits a video into a frame of another shape: cropped around a point, or whole over a backdrop."""

from dataclasses import dataclass
from typing import Literal

from paws_extensions.ffmpeg.program import TO_BT709
from paws_extensions.ffmpeg.sources import Track
from paws_extensions.kit.studio.framing import Focus, box_around

Fill = Literal["blur", "black"]

# The backdrop is blurred while it is small, which costs little and looks the same at every size.
BACKDROP_SIDE = 160
BACKDROP_BLUR = 6
BACKDROP_LIGHT = 0.55


def backdrop_size(width: int, height: int) -> tuple[int, int]:
    return contained((width, height), (BACKDROP_SIDE, BACKDROP_SIDE))


def contained(size: tuple[int, int], frame: tuple[int, int]) -> tuple[int, int]:
    """The largest even size of this shape that fits in the frame."""
    scale = min(frame[0] / size[0], frame[1] / size[1])
    return max(2, 2 * round(size[0] * scale / 2)), max(2, 2 * round(size[1] * scale / 2))


@dataclass(frozen=True)
class Frame:
    width: int
    height: int
    focus: Focus | None = None
    fill: Fill = "black"

    def filters(self, track: Track) -> str:
        size = (self.width, self.height)
        if self.focus:
            return self._cropped(track, self.focus, size)
        width, height = contained((track.width, track.height), size)
        whole = f"scale={width}:{height}:{TO_BT709},format=yuv420p"
        if self.fill == "black" or (width, height) == size:
            return f"{whole},pad={self.width}:{self.height}:-1:-1"
        dimmed = f"lutyuv=y=16+(val-16)*{BACKDROP_LIGHT}:" + ":".join(
            f"{plane}=128+(val-128)*{BACKDROP_LIGHT}" for plane in "uv"
        )
        return (
            f"split[near][far];[far]{self._cropped(track, Focus(), backdrop_size(*size))},format=yuv420p,"
            f"gblur=sigma={BACKDROP_BLUR}:steps=3,{dimmed},scale={self.width}:{self.height}[backdrop];"
            f"[near]{whole}[whole];[backdrop][whole]overlay=(W-w)/2:(H-h)/2"
        )

    def _cropped(self, track: Track, focus: Focus, size: tuple[int, int]) -> str:
        left, top, right, bottom = box_around((track.width, track.height), (self.width, self.height), focus)
        # In shares of the stored picture, whose pixels need not be square.
        across, down = f"/{track.width}*iw", f"/{track.height}*ih"
        box = f"{right - left:.2f}{across}:{bottom - top:.2f}{down}:{left:.2f}{across}:{top:.2f}{down}"
        return f"crop={box},scale={size[0]}:{size[1]}:{TO_BT709}"
