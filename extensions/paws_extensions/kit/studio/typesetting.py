"""Sets text with typst. Users' text reaches a template only as JSON data, so it is never read as markup."""

import json
import re
import shutil
import sys
from importlib import import_module
from pathlib import Path

from paws_extensions.kit.studio.children import run_child
from paws_extensions.kit.studio.lettering import no_font_for
from paws_schemas.errors import UsageError


async def typeset(template: Path, data: object, folder: Path, output: str) -> int:
    """Writes `output` (a PDF, or PNGs named with `{p}`) in `folder`, which is all that typst can read.

    The template finds `data` in data.json. Gives the number of pages.
    """
    import_module("typst")  # Missing here, it is reported with the extra to install.
    shutil.copyfile(template, folder / "main.typ")
    (folder / "data.json").write_text(json.dumps(data), encoding="utf-8")
    said: list[str] = []

    async def listen(line: str) -> None:
        said.append(line)

    worker = Path(__file__).with_name("typst_worker.py")
    ending = await run_child([sys.executable, "-P", "-X", "utf8", str(worker), output], folder, on_line=listen)
    if ending.status == 0:
        return int(said[-1])
    if missing := re.findall(r'the text `"(.+?)"` could not be displayed', ending.complaint):
        raise no_font_for(re.sub(r"\\u\{(\w+)\}", lambda code: chr(int(code[1], 16)), "".join(missing)))
    reason = ending.complaint.removeprefix("assertion failed: ") or f"typst ended with status {ending.status}."
    raise UsageError("typesetting_failed", f"The text could not be set. {reason}")
