"""Opens users' pictures the same way for every tool: upright, eight bits deep and bounded in size."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from paws_common.media.readers import as_viewers_read
from paws_schemas.errors import UsageError

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PIXELS = 64_000_000
# Pillow knows more, but some of them (EPS) start other programs.
FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UsageError(
            "picture_too_large",
            f"A picture of {width} by {height} is over the limit of {MAX_PIXELS // 1_000_000} million pixels.",
            "Use a smaller one.",
        )


def upright_picture(source: Path | BinaryIO, name: str = "") -> Image:
    """RGBA if the picture has transparency, otherwise RGB."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    try:
        with Image.open(as_viewers_read(source) if isinstance(source, Path) else source, formats=FORMATS) as opened:
            check_size(*opened.size)
            picture = ImageOps.exif_transpose(opened)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        if isinstance(error, PermissionError):
            raise
        cause = "it is no picture of a known kind" if isinstance(error, UnidentifiedImageError) else error
        raise UsageError(
            "picture_unreadable",
            f"{name or source.name} cannot be read: {cause}.",
            f"Give a whole {', '.join(FORMATS)} file. For SVG, call image.render_svg first.",
        ) from error
    if picture.mode.startswith("I"):
        # Pillow would clip sixteen bits to white instead of scaling them.
        picture = picture.point(lambda level: level / 257).convert("L")
    if picture.mode not in ("RGB", "RGBA", "P"):
        picture.info.pop("icc_profile", None)
    return picture.convert("RGBA" if picture.has_transparency_data else "RGB")


def flattened(picture: Image, background: str = "white") -> Image:
    from PIL import Image

    if picture.mode == "RGB":
        return picture
    return Image.alpha_composite(Image.new("RGBA", picture.size, background), picture).convert("RGB")
