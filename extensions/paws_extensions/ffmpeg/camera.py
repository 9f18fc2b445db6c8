"""A slow move across a still picture.

FFmpeg's zoompan moves by whole pixels, and trembles. Here the picture is enlarged smoothly once, and each frame picks
its pixels from that. It moves by a small part of a pixel, for a tenth of the work of resampling every frame.
"""

from __future__ import annotations

from collections.abc import AsyncIterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from anyio import to_thread

from paws_common.media.pictures import flattened
from paws_extensions.ffmpeg.reframing import BACKDROP_BLUR, BACKDROP_LIGHT, Fill, backdrop_size
from paws_extensions.kit.studio.framing import Focus, crop_box, crops_safely, filling
from paws_extensions.kit.studio.pictures import upright_picture

if TYPE_CHECKING:
    from PIL.Image import Image

Motion = Literal["zoom_in", "zoom_out", "pan_left", "pan_right", "pan_up", "pan_down", "none"]
_View = tuple[float, float, float]
"""Magnification, then the view's place from left to right and from top to bottom."""

CLOSE = 1.12
LOW = 0.85  # The view keeps near the foot of the picture, so that subtitles cover little of what stands there.
# From RGB to the Y, U and V of BT.709 video.
_PLANES = ((0.1826, 0.6142, 0.0620, 16), (-0.1006, -0.3386, 0.4392, 128), (0.4392, -0.3989, -0.0403, 128))
FRAMES_A_BATCH = 4
ENLARGED_SIDE = 8192
MOST_ENLARGED = 6


def _move(motion: Motion, across: float, down: float) -> tuple[_View, _View]:
    """The first view and the last. A zoom drifts a little about its anchor."""
    left, right = max(0, across - 0.1), min(1, across + 0.1)
    moves: dict[Motion, tuple[_View, _View]] = {
        "zoom_in": ((1, left, down), (CLOSE, (across + right) / 2, down)),
        "zoom_out": ((CLOSE, (across + left) / 2, down), (1, right, down)),
        "pan_left": ((CLOSE, 1, down), (CLOSE, 0, down)),
        "pan_right": ((CLOSE, 0, down), (CLOSE, 1, down)),
        "pan_up": ((CLOSE, across, 1), (CLOSE, across, 0)),
        "pan_down": ((CLOSE, across, 0), (CLOSE, across, 1)),
        "none": ((1, across, down), (1, across, down)),
    }
    return moves[motion]


def _whole(picture: Image, size: tuple[int, int], fill: Fill) -> Image:
    from PIL import ImageFilter, ImageOps
    from PIL.Image import Resampling

    if fill == "black":
        return ImageOps.pad(picture, size, color="black")
    backdrop = filling(picture, backdrop_size(*size), Focus()).filter(ImageFilter.GaussianBlur(BACKDROP_BLUR))
    canvas = backdrop.point(lambda level: level * BACKDROP_LIGHT).resize(size, Resampling.BICUBIC)
    picture = ImageOps.contain(picture, size, Resampling.LANCZOS)
    canvas.paste(picture, ((size[0] - picture.width) // 2, (size[1] - picture.height) // 2))
    return canvas


def _lowest_view(picture: Image) -> float:
    """LOW, or higher where that would cut into a head."""
    slack = (1 - 1 / CLOSE) * picture.height
    _, top, _, _ = crop_box(picture, (picture.width, picture.height - 2 * LOW * slack))
    return top / slack


class Camera:
    def __init__(
        self,
        path: Path,
        frame: tuple[int, int],
        motion: Motion,
        crop: bool | None,
        focus: Focus | None,
        fill: Fill | None,
    ) -> None:
        width, height = frame
        zoom = 1 if motion == "none" else CLOSE
        size = (2 * round(width * zoom / 2), 2 * round(height * zoom / 2))
        original = flattened(upright_picture(path))
        if crop or (crop is None and (focus or (not fill and crops_safely(original.size, size)))):
            picture, (left, top, right, bottom) = filling(original, size, focus), crop_box(original, size, focus)
            focus = focus and Focus(
                x=min(1, (focus.x * original.width - left) / (right - left)),
                y=min(1, (focus.y * original.height - top) / (bottom - top)),
            )
        else:
            picture = _whole(original, size, fill or ("blur" if crop is None else "black"))
        times = 1 if motion == "none" else max(2, min(MOST_ENLARGED, ENLARGED_SIDE // max(size)))
        brightness, blue, red = (picture.convert("L", weights) for weights in _PLANES)
        halved = (width // 2, height // 2)
        planes = [(brightness, frame), (blue.reduce(2), halved), (red.reduce(2), halved)]
        self._planes = [(plane.resize((plane.width * times, plane.height * times)), size) for plane, size in planes]
        self._move = _move(motion, focus.x, focus.y) if focus else _move(motion, 0.5, _lowest_view(picture))

    async def film(self, frames: int) -> AsyncIterator[bytes]:
        """Raw yuv420p frames."""

        def batch(first: int) -> bytes:
            numbers = range(first, min(frames, first + FRAMES_A_BATCH))
            return b"".join(self._frame(number / max(1, frames - 1)) for number in numbers)

        for first in range(0, frames, FRAMES_A_BATCH):
            yield await to_thread.run_sync(batch, first)

    def _frame(self, elapsed: float) -> bytes:
        from PIL.Image import Resampling

        zoom, across, down = (start + (end - start) * elapsed for start, end in zip(*self._move, strict=True))
        left, top = (1 - 1 / zoom) * across, (1 - 1 / zoom) * down
        right, bottom = min(1, left + 1 / zoom), min(1, top + 1 / zoom)
        parts = []
        for plane, size in self._planes:
            view = (left * plane.width, top * plane.height, right * plane.width, bottom * plane.height)
            parts.append(plane.resize(size, Resampling.NEAREST, view).tobytes())
        return b"".join(parts)
