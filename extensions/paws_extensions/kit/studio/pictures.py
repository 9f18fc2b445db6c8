"""Opens users' pictures the same way for every tool: upright, in sRGB, eight bits deep and bounded in size."""

from __future__ import annotations

import io
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from paws_common.media.pictures import as_seen, learn_heif
from paws_common.media.readers import as_viewers_read
from paws_schemas.errors import UsageError

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PIXELS = 64_000_000
# Pillow knows more, but some of them (EPS) start other programs.
FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIF")


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UsageError(
            "picture_too_large",
            f"A picture of {width} by {height} is over the limit of {MAX_PIXELS // 1_000_000} million pixels.",
            "Use a smaller one.",
        )


def upright_picture(source: Path | BinaryIO, name: str = "") -> Image:
    """RGBA if the picture has transparency, otherwise RGB."""
    from PIL import Image, UnidentifiedImageError

    learn_heif()
    try:
        with Image.open(as_viewers_read(source) if isinstance(source, Path) else source, formats=FORMATS) as opened:
            check_size(*opened.size)
            return as_seen(opened)
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError, Image.DecompressionBombError) as error:
        if isinstance(error, PermissionError):
            raise
        cause = "it is no picture of a known kind" if isinstance(error, UnidentifiedImageError) else error
        raise UsageError(
            "picture_unreadable",
            f"{name or source.name} cannot be read: {cause}.",
            f"Give a whole {', '.join(FORMATS).replace('HEIF', 'HEIC')} file. For SVG, call image.render_svg first.",
        ) from error


def encoded(picture: Image, format: str) -> bytes:
    file = io.BytesIO()
    picture.save(file, format, quality=92, compress_level=1)
    return file.getvalue()


def colour(name: str) -> str:
    """As #rrggbb."""
    from PIL import ImageColor

    try:
        return f"#{bytes(ImageColor.getrgb(name.strip())[:3]).hex()}"
    except ValueError as error:
        raise UsageError("colour_unknown", f"{name!r} is not a colour.", "Write it as white or #203040.") from error
