"""A program that draws an SVG: SVG on standard input, PNG on standard output.

It is a program because a few lines of filters can keep the renderer busy for hours, and a thread cannot be stopped.
"""

import sys

_COMMON_FONTS = {
    "linux": "DejaVu Sans",
    "darwin": "Helvetica",
    "win32": "Arial",
}


def _draw() -> None:
    import resvg_py

    markup = sys.stdin.buffer.read().decode("utf-8")
    # resvg leaves out text for which it finds no font, and a page of text would then seem blank.
    font = _COMMON_FONTS.get(sys.platform)
    png = resvg_py.svg_to_bytes(markup, dpi=96, font_family=font, serif_family=font, sans_serif_family=font)
    sys.stdout.buffer.write(bytes(png))


if __name__ == "__main__":
    _draw()
