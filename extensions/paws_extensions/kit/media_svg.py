"""An SVG's size, and a program that draws one: SVG on standard input, PNG on standard output.

It is a program because a few lines of filters can keep the renderer busy for hours, and a thread cannot be stopped.
"""

import re
import sys
from xml.etree import ElementTree

SVG_SIDE = 1024
_PIXELS_PER_UNIT = {"": 1, "px": 1, "pt": 96 / 72, "pc": 16, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "em": 16}
_COMMON_FONTS = {
    "linux": "DejaVu Sans",
    "darwin": "Helvetica",
    "win32": "Arial",
}


def svg_size(root: ElementTree.Element) -> tuple[int, int] | None:
    width, height = (_svg_length(root.get(side, "")) for side in ("width", "height"))
    box = [_svg_length(part) for part in root.get("viewBox", "").replace(",", " ").split()[2:]]
    if len(box) == 2 and all(box):
        width = width or (height * box[0] / box[1] if height else box[0])
        height = height or width * box[1] / box[0]
    return (max(1, round(width)), max(1, round(height))) if width and height else None


def _svg_length(text: str) -> float:
    found = re.fullmatch(r"\s*(\d*\.?\d+(?:e[-+]?\d\d?)?)\s*([a-z]*)\s*", text)
    return float(found[1]) * _PIXELS_PER_UNIT.get(found[2], 0) if found else 0


def self_contained(root: ElementTree.Element) -> ElementTree.Element:
    """Changes the drawing to have a bounded size and no links to other files."""
    for element in root.iter():
        # A linked picture could lie outside the folders that may be read.
        for name in [name for name in element.attrib if name.endswith("href")]:
            if not element.attrib[name].startswith(("#", "data:")):
                del element.attrib[name]
    width, height = svg_size(root) or (SVG_SIDE, SVG_SIDE)
    scale = SVG_SIDE / max(width, height)
    if "viewBox" not in root.attrib:
        root.set("viewBox", f"0 0 {width} {height}")
    root.set("width", str(max(1, round(width * scale))))
    root.set("height", str(max(1, round(height * scale))))
    return root


def _draw() -> None:
    import resvg_py

    markup = sys.stdin.buffer.read().decode("utf-8")
    # resvg leaves out text for which it finds no font, and a page of text would then seem blank.
    font = _COMMON_FONTS.get(sys.platform)
    png = resvg_py.svg_to_bytes(markup, dpi=96, font_family=font, serif_family=font, sans_serif_family=font)
    sys.stdout.buffer.write(bytes(png))


if __name__ == "__main__":
    _draw()
