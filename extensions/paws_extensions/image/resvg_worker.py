"""The child process of `render_svg`: turns drawing.svg in its folder into drawing.png."""

import json
import sys
from pathlib import Path

import resvg_py


def main() -> None:
    options = json.loads(Path("options.json").read_text(encoding="utf-8"))
    try:
        png = resvg_py.svg_to_bytes(svg_path="drawing.svg", skip_system_fonts=True, dpi=96, **options)
    except ValueError as error:
        sys.exit(str(error))
    Path("drawing.png").write_bytes(png)


if __name__ == "__main__":
    main()
