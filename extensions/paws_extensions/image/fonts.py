"""Chooses the fonts for a drawing's text. resvg leaves out text whose font it cannot find, and says nothing."""

import io
import unicodedata
from functools import cache
from pathlib import Path

from paws_extensions.kit.studio.lettering import no_font_for

_SANS = ("Noto Sans", "Helvetica Neue", "Segoe UI", "Arial", "DejaVu Sans", "Liberation Sans")
_SERIF = ("Noto Serif", "Georgia", "Times New Roman", "DejaVu Serif", "Liberation Serif")
_MONOSPACE = ("Noto Sans Mono", "Menlo", "Consolas", "DejaVu Sans Mono", "Liberation Mono")
_SPARE = "Aileron"  # Pillow carries its basic Latin letters, for machines with no fonts at all.


def font_options(text: str, folder: Path) -> dict[str, object]:
    """resvg's options for drawing `text`; refuses if one of its characters is in no font."""
    from PIL import ImageFont

    needed = [c for c in dict.fromkeys(text) if _is_drawn(c)]
    if not needed:
        return {}
    spare = folder / "spare.ttf"
    builtin = ImageFont.load_default(16)
    assert isinstance(builtin, ImageFont.FreeTypeFont)
    spare.write_bytes(builtin.font_bytes)
    faces = installed_faces()
    preferred = sorted(faces, key=lambda face: face[0] not in _SANS)
    missing = [c for c in needed if not any(ord(c) in _characters(path, index) for _, path, index in preferred)]
    if missing := [c for c in missing if ord(c) not in _read_characters(io.BytesIO(builtin.font_bytes), 0)]:
        raise no_font_for(missing)
    families = {family for family, _, _ in faces}
    sans = next((name for name in _SANS if name in families), _SPARE)
    serif, monospace = (next((name for name in names if name in families), sans) for names in (_SERIF, _MONOSPACE))
    return {
        "font_files": [*dict.fromkeys(path for _, path, _ in preferred), str(spare)],
        "font_family": sans,
        "sans_serif_family": sans,
        "serif_family": serif,
        "cursive_family": serif,
        "fantasy_family": serif,
        "monospace_family": monospace,
    }


def installed_faces() -> list[tuple[str, str, int]]:
    """Family, file and place in the file. Listed anew each time, so that a font installed after a refusal is seen."""
    import typst

    fonts = typst.Fonts(include_embedded_fonts=False).fonts()
    # The "last resort" font of macOS has a box for every character.
    return [(font.family, font.path, font.index) for font in fonts if font.path and "LastResort" not in font.family]


def _is_drawn(character: str) -> bool:
    invisible = unicodedata.category(character) in ("Cc", "Cf") or "\ufe00" <= character <= "\ufe0f"
    return not invisible and not character.isspace()


@cache
def _characters(path: str, index: int) -> frozenset[int]:
    try:
        with open(path, "rb") as stream:
            return _read_characters(stream, index)
    except Exception:  # A damaged font can fail in any way, and then simply has nothing to offer.
        return frozenset()


def _read_characters(stream: io.BufferedIOBase, index: int) -> frozenset[int]:
    from fontTools.ttLib import TTFont

    return frozenset(TTFont(stream, fontNumber=index, lazy=True).getBestCmap() or ())
