"""A decoded picture as a person sees it: upright, in sRGB and eight bits deep."""

from __future__ import annotations

import io
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from paws_common.media.signals import from_signal

if TYPE_CHECKING:
    from PIL.Image import Image

_GREY = ("1", "L", "LA")


@cache
def learn_heif() -> None:
    """Pillow reads HEIC, which is what phones save, only after this."""
    from pillow_heif import register_heif_opener

    register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)


def as_seen(picture: Image) -> Image:
    """A new picture: RGBA if this one has transparency, otherwise RGB. It carries no profile, as it needs none."""
    from PIL import ImageOps

    profile, signal = picture.info.get("icc_profile"), picture.info.get("nclx_profile")
    picture = ImageOps.exif_transpose(picture)
    if picture.mode.startswith("I"):
        # Pillow would clip sixteen bits to white instead of scaling them.
        picture = picture.convert("I").point(lambda level: level * (1 / 257)).convert("L")
    alpha = None
    if picture.has_transparency_data:
        picture = picture.convert("LA" if picture.mode in _GREY else "RGBA")
        alpha = picture.getchannel("A")
    if picture.mode not in ("RGB", "CMYK", "LAB"):
        picture = picture.convert("L" if picture.mode in _GREY else "RGB")
    seen = _in_srgb(picture, profile)
    if signal and not profile:
        seen = from_signal(seen, signal["color_primaries"], signal["transfer_characteristics"])
    if alpha:
        seen.putalpha(alpha)
    seen.info = {}
    return seen


def flattened(picture: Image, background: str = "white") -> Image:
    if picture.mode == "RGB":
        return picture
    from PIL import Image

    return Image.alpha_composite(Image.new("RGBA", picture.size, background), picture).convert("RGB")


def _in_srgb(picture: Image, profile: bytes | None) -> Image:
    from PIL import ImageCms

    if profile:
        # Colorimetric, so that a file made for print looks as it does on paper.
        srgb, intent = ImageCms.createProfile("sRGB"), ImageCms.Intent.RELATIVE_COLORIMETRIC
        # Viewers pass over a profile that is damaged, or that is for other channels than the picture has.
        with suppress(ImageCms.PyCMSError):
            picture = ImageCms.profileToProfile(picture, io.BytesIO(profile), srgb, intent, "RGB") or picture
    return picture if picture.mode == "RGB" else picture.convert("RGB")
