"""The child process of `typesetting`: compiles main.typ in its folder and prints the number of pages."""

import sys
import time
from pathlib import Path

import typst


def main(output: str) -> None:
    compiler = typst.Compiler("main.typ", root=".", font_paths=typst.Fonts(font_paths=["."]))
    try:
        # typst draws a box for a character that no font has, and says nothing. Only PDF/A makes that an error.
        pdf = compiler.compile(format="pdf", pdf_standards=["a-2b"], timestamp=int(time.time()))
        if output.endswith(".pdf"):
            assert isinstance(pdf, bytes)
            Path(output).write_bytes(pdf)
        else:
            compiler.compile(output=output, format="png", ppi=72)
        print(compiler.eval("query(<end>).last().location().page()"))
    except typst.TypstError as error:
        sys.exit(error.message)


if __name__ == "__main__":
    main(sys.argv[1])
