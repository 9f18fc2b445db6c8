"""Which part of a picture stays when it must fill a frame of another shape."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from pydantic import BaseModel, ConfigDict, Field

if TYPE_CHECKING:
    from PIL.Image import Image

Size = tuple[float, float]
Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in the picture's pixels."""

# All of these are shares of the picture's height.
SAFE_SHARE = 0.65
USUAL_HEADROOM = 0.08
ROOM_ABOVE = 0.03

_SKETCH_SIDE = 100
_EDGE = 24  # Of 255, between neighbours in the sketch. A sky's gradient and a wall's shadows stay below it.


class Focus(BaseModel):
    model_config = ConfigDict(extra="forbid")

    x: float = Field(default=0.5, ge=0, le=1, description="From 0 at the left edge to 1 at the right.")
    y: float = Field(default=0.5, ge=0, le=1, description="From 0 at the top to 1 at the bottom.")


FocusPoint = Annotated[
    Focus | None, Field(description="The point that a crop keeps in view, as {x, y} from 0 to 1, from the top left.")
]


def box_around(size: Size, frame: Size, focus: Focus) -> Box:
    """The largest part with the frame's shape, as nearly centred on `focus` as the edges allow."""
    scale = min(size[0] / frame[0], size[1] / frame[1])
    width, height = min(size[0], frame[0] * scale), min(size[1], frame[1] * scale)
    left = min(max(0, focus.x * size[0] - width / 2), size[0] - width)
    top = min(max(0, focus.y * size[1] - height / 2), size[1] - height)
    return left, top, min(size[0], left + width), min(size[1], top + height)


def crop_box(picture: Image, frame: Size, focus: Focus | None = None) -> Box:
    """With no focus, the middle, raised as far as it takes to keep a head."""
    left, top, right, bottom = box_around(picture.size, frame, focus or Focus())
    lift = 0 if focus or not top else max(0, top - _headroom(picture) * picture.height)
    return left, top - lift, right, bottom - lift


def crops_safely(size: Size, frame: Size) -> bool:
    """False where so little of the height would stay that a head may not fit. Show all of it then, given no focus."""
    return (frame[1] / frame[0]) / (size[1] / size[0]) >= SAFE_SHARE


def filling(picture: Image, size: tuple[int, int], focus: Focus | None = None) -> Image:
    """Cropped and scaled to exactly this size."""
    from PIL.Image import Resampling

    return picture.resize(size, Resampling.LANCZOS, crop_box(picture, size, focus))


def _headroom(picture: Image) -> float:
    """How much of the top can go: the plain sky or wall above the subject, or a little where all is detail."""
    from PIL import ImageChops
    from PIL.Image import Resampling

    sketch = picture.resize((_SKETCH_SIDE, _SKETCH_SIDE), Resampling.BOX).convert("RGB")
    upper, lower = (sketch.crop((0, row, _SKETCH_SIDE, _SKETCH_SIDE - 1 + row)) for row in (0, 1))
    edges = ImageChops.difference(upper, lower).point(lambda change: 255 * (change > _EDGE)).getbbox()
    if not edges or not edges[1]:
        return USUAL_HEADROOM
    return max(0, edges[1] / _SKETCH_SIDE - ROOM_ABOVE)
