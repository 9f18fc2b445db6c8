"""Changes to pictures. Each gives a new picture and leaves the original alone."""

from __future__ import annotations

import math
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from paws_common.media.pictures import flattened
from paws_extensions.kit.studio.framing import Focus, filling
from paws_extensions.kit.studio.pictures import check_size
from paws_schemas.errors import UsageError

if TYPE_CHECKING:
    from PIL.Image import Image

Fit = Literal["inside", "cover", "stretch"]
Position = Literal["center", "top", "bottom", "left", "right", "top_left", "top_right", "bottom_left", "bottom_right"]
SUFFIXES = [".png", ".jpg", ".jpeg", ".webp"]


def save(picture: Image, target: Path) -> None:
    if target.suffix.lower() in (".jpg", ".jpeg"):
        picture = flattened(picture)
    picture.save(target, quality=90)


def scaled_size(own: tuple[float, float], width: int | None, height: int | None) -> tuple[int, int]:
    """A side that is not given keeps the shape."""
    scale = width / own[0] if width else height / own[1] if height else 1
    size = width or max(1, round(own[0] * scale)), height or max(1, round(own[1] * scale))
    check_size(*size)
    return size


def resized(picture: Image, width: int | None, height: int | None, fit: Fit, focus: Focus | None = None) -> Image:
    from PIL.Image import Resampling

    if width and height and fit == "inside":
        width, height = (width, None) if width / picture.width < height / picture.height else (None, height)
    size = scaled_size(picture.size, width, height)
    return filling(picture, size, focus) if fit == "cover" else picture.resize(size, Resampling.LANCZOS)


def cropped(picture: Image, left: int, top: int, width: int, height: int, focus: Focus | None) -> Image:
    if focus:
        if left or top:
            raise UsageError("crop_placed_twice", "The part has both a corner and a focus.", "Give only one of them.")
        left = max(0, min(round(focus.x * picture.width - width / 2), picture.width - width))
        top = max(0, min(round(focus.y * picture.height - height / 2), picture.height - height))
    if left + width > picture.width or top + height > picture.height:
        raise UsageError(
            "crop_outside",
            f"The part ends at {left + width}, {top + height}, in a picture of {picture.width} by {picture.height}.",
            "Choose a part inside it.",
        )
    return picture.crop((left, top, left + width, top + height))


def overlaid(base: Image, top: Image, position: Position, x: int, y: int, opacity: float) -> Image:
    def place(room: int, near: str, far: str, shift: int) -> int:
        return shift if near in position else room - shift if far in position else room // 2 + shift

    corner = place(base.width - top.width, "left", "right", x), place(base.height - top.height, "top", "bottom", y)
    if not (-top.width < corner[0] < base.width and -top.height < corner[1] < base.height):
        raise UsageError(
            "overlay_outside", f"The overlay would lie outside the {base.width} by {base.height} picture.", "Move it."
        )
    top, result = top.convert("RGBA"), base.convert("RGBA")
    top.putalpha(top.getchannel("A").point(lambda alpha: round(alpha * opacity)))
    result.alpha_composite(top, corner)
    return result.convert(base.mode)


def sheet(pictures: Iterable[Image], count: int, columns: int | None, width: int, gap: int, background: str) -> Image:
    """Cells take the shape of the first picture. Only one picture is held at a time."""
    from PIL import Image

    columns = min(count, columns or math.ceil(math.sqrt(count)))
    cell_width = (width - gap) // columns - gap
    if cell_width < 1:
        raise UsageError("sheet_too_narrow", f"{columns} columns do not fit in {width} pixels.", "Widen the sheet.")
    page, cell_height = Image.new("RGB", (0, 0)), 0
    for number, picture in enumerate(pictures):
        if not number:
            _, cell_height = scaled_size(picture.size, cell_width, None)
            height = math.ceil(count / columns) * (cell_height + gap) + gap
            check_size(width, height)
            page = Image.new("RGB", (width, height), background)
        small = flattened(resized(picture, cell_width, cell_height, "inside"), background)
        row, column = divmod(number, columns)
        left = gap + column * (cell_width + gap) + (cell_width - small.width) // 2
        page.paste(small, (left, gap + row * (cell_height + gap) + (cell_height - small.height) // 2))
    return page
