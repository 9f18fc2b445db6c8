"""A slow move across a still picture. FFmpeg's zoompan moves by whole pixels and trembles; Pillow does not."""

from collections.abc import AsyncIterator
from pathlib import Path
from typing import Literal

from anyio import to_thread

from paws_extensions.kit.studio.pictures import flattened, upright_picture

Motion = Literal["zoom_in", "zoom_out", "pan_left", "pan_right", "pan_up", "pan_down", "none"]

CLOSE = 1.12
LOW = 0.85  # The view keeps near the foot of the picture, so that subtitles cover little of what stands there.
# Magnification, then the view's place from left to right and from top to bottom: at the start and at the end.
_MOVES: dict[Motion, tuple[tuple[float, float, float], tuple[float, float, float]]] = {
    "zoom_in": ((1, 0.4, LOW), (CLOSE, 0.55, LOW)),
    "zoom_out": ((CLOSE, 0.45, LOW), (1, 0.6, LOW)),
    "pan_left": ((CLOSE, 1, LOW), (CLOSE, 0, LOW)),
    "pan_right": ((CLOSE, 0, LOW), (CLOSE, 1, LOW)),
    "pan_up": ((CLOSE, 0.5, 1), (CLOSE, 0.5, 0)),
    "pan_down": ((CLOSE, 0.5, 0), (CLOSE, 0.5, 1)),
    "none": ((1, 0.5, 0.5), (1, 0.5, 0.5)),
}
# From RGB to the Y, U and V of BT.709 video.
_PLANES = ((0.1826, 0.6142, 0.0620, 16), (-0.1006, -0.3386, 0.4392, 128), (0.4392, -0.3989, -0.0403, 128))
FRAMES_A_BATCH = 4


class Camera:
    def __init__(self, path: Path, width: int, height: int, motion: Motion, crop: bool) -> None:
        from PIL import ImageOps

        zoom = 1 if motion == "none" else CLOSE
        size = (2 * round(width * zoom / 2), 2 * round(height * zoom / 2))
        picture = flattened(upright_picture(path))
        picture = ImageOps.fit(picture, size) if crop else ImageOps.pad(picture, size, color="black")
        brightness, blue, red = (picture.convert("L", weights) for weights in _PLANES)
        halved = (width // 2, height // 2)
        self._planes = [(brightness, (width, height)), (blue.reduce(2), halved), (red.reduce(2), halved)]
        self._move = _MOVES[motion]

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
        for index, (plane, size) in enumerate(self._planes):
            view = (left * plane.width, top * plane.height, right * plane.width, bottom * plane.height)
            parts.append(plane.resize(size, Resampling.BILINEAR if index else Resampling.BICUBIC, view).tobytes())
        return b"".join(parts)
