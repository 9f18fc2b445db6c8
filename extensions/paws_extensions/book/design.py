"""A book's size, fonts and colours, read from what a person would write. Lengths are in points."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from paws_extensions.kit.serving import places
from paws_extensions.kit.studio.pictures import colour
from paws_schemas.errors import UsageError
from paws_schemas.nearest import nearest

INCH = 72
SMALLEST_SIDE, LARGEST_SIDE = 2 * INCH, 24 * INCH

_POINTS = {"in": INCH, "mm": INCH / 25.4, "cm": INCH / 2.54, "pt": 1}
_NUMBER = r"(\d*[.,]?\d+)\s*"
_UNIT = r"(in(?:ch|ches)?|[\"”″]|mm|cm|pt)?\.?"
_PAPERS = {
    "a3": "297x420mm",
    "a4": "210x297mm",
    "a5": "148x210mm",
    "a6": "105x148mm",
    "b5": "176x250mm",
    "letter": "8.5x11in",
}
_GENERIC_FONTS = {
    "serif": ["Libertinus Serif"],
    "sans": ["Noto Sans", "Helvetica Neue", "Segoe UI", "Liberation Sans", "DejaVu Sans", "Libertinus Serif"],
}
_DARK_INK, _LIGHT_INK = "#2b2a3a", "#fbf6ea"


@dataclass(frozen=True)
class Trim:
    """The page as it is after cutting."""

    wide: float
    tall: float
    bleed: float

    @property
    def margin(self) -> float:
        return min(0.9 * INCH, max(0.4 * INCH, 0.0875 * min(self.wide, self.tall)))

    @property
    def scale(self) -> float:
        """Of type, against that of a page of 10 by 8 inches. It shrinks less than the page, to stay readable."""
        return float((self.wide * self.tall / (80 * INCH**2)) ** 0.3)


@dataclass(frozen=True)
class Design:
    trim: Trim
    font: list[str]
    heading_font: list[str]
    paper: str
    ink: str
    accent: str
    cover: str
    cover_ink: str
    page_numbers: bool


def trim_of(size: str, bleed: str | float) -> Trim:
    text = size.lower().strip()
    paper = re.fullmatch(r"(?:us )?(\w+)[ ,-]*(landscape|portrait)?", text)
    found = re.fullmatch(
        rf"{_NUMBER}{_UNIT}\s*(?:x|×|by)\s*{_NUMBER}{_UNIT}", _PAPERS.get(paper[1], text) if paper else text
    )
    hint = (
        f'Write width by height, as "8.5x8.5in" or "210x297mm", or name one of {", ".join(_PAPERS)}, as "a4 landscape".'
    )
    if not found:
        raise UsageError("size_unknown", f"{size[:80]!r} is not a page size.", hint)
    wide, tall = _points(found[1], found[2] or found[4]), _points(found[3], found[4] or found[2])
    if not all(SMALLEST_SIDE <= side <= LARGEST_SIDE for side in (wide, tall)):
        message = f"A page of {wide / INCH:.3g} by {tall / INCH:.3g} inches is not between 2 and 24 inches a side."
        raise UsageError("size_unknown", message, hint)
    if paper and paper[2] == "landscape":
        wide, tall = tall, wide
    return Trim(wide, tall, length(bleed, "bleed", most_inches=0.9))


def length(given: str | float, what: str, most_inches: float) -> float:
    found = re.fullmatch(_NUMBER + _UNIT, given.lower().strip() if isinstance(given, str) else f"{given:f}")
    if not found or (points := _points(found[1], found[2])) > most_inches * INCH:
        message = f"The {what} {given!r} is not a length of up to {most_inches:g} inches."
        raise UsageError("length_unknown", message, 'Give its unit, as in "0.125in" or "3mm". With none, it is inches.')
    return points


def _points(number: str, unit: str | None) -> float:
    return float(number.replace(",", ".")) * _POINTS.get(unit or "in", INCH)


def font_families(font: str, folder: Path) -> list[str]:
    """A font file is copied to `folder`, where typst finds it. typst itself would pass over a font that it lacks."""
    import typst

    if generic := _GENERIC_FONTS.get(font.lower().removesuffix("-serif")):
        return generic
    if font.lower().endswith((".ttf", ".otf", ".ttc")):
        own = Path(mkdtemp(dir=folder))
        shutil.copy(places().existing_file(font), own)
        faces = typst.Fonts(include_system_fonts=False, include_embedded_fonts=False, font_paths=[own]).fonts()
        if not faces:
            raise UsageError("font_unknown", f"{font} is not a font.", "Give a TrueType or OpenType file.")
        return [faces[0].family, *_GENERIC_FONTS["serif"]]
    families = {face.family.lower(): face.family for face in typst.Fonts().fonts()}
    if font.lower() not in families:
        some = nearest(font, list(families.values())) or f"It has {', '.join(sorted(families.values())[:20])}."
        hint = f'{some} Or give "serif", "sans" or the path of a font file.'
        raise UsageError("font_unknown", f"This machine has no font called {font[:80]!r}.", hint)
    return [font, *_GENERIC_FONTS["serif"]]


def ink_for(background: str) -> str:
    red, green, blue = bytes.fromhex(colour(background)[1:])
    return _DARK_INK if 0.3 * red + 0.59 * green + 0.11 * blue > 140 else _LIGHT_INK
