"""The page's own files, and joining them into one document where they cannot be fetched."""

import re
from functools import cache
from pathlib import Path

STATIC = Path(__file__).with_name("static")
MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}

_IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./([\w-]+\.js)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async function|function|class|const) (\w+))", re.MULTILINE)
_STYLESHEET = re.compile(r'<link rel="stylesheet" href="static/([\w-]+\.css)">')
_SCRIPT = re.compile(r'<script type="module" src="static/([\w-]+\.js)"></script>')


def read_asset(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")


@cache
def self_contained(name: str) -> str:
    """The document with its styles and modules written into it. The modules use named imports and exports only."""
    styled = _STYLESHEET.sub(lambda found: f"<style>{read_asset(found[1])}</style>", read_asset(name))
    return _SCRIPT.sub(lambda found: f'<script type="module">{_joined(found[1])}</script>', styled)


def _joined(entry: str) -> str:
    modules: dict[str, str] = {}

    def add(name: str) -> None:
        if name in modules:
            return
        source = read_asset(name)
        for _, needed in _IMPORT.findall(source):
            add(needed)
        exported = ", ".join(each for _, each in _EXPORT.findall(source))
        body = _EXPORT.sub(r"\1", _IMPORT.sub(r'const \1 = modules["\2"];', source))
        modules[name] = f'modules["{name}"] = await (async () => {{\n{body}\nreturn {{ {exported} }};\n}})();\n'

    add(entry)
    return "const modules = {};\n" + "".join(modules.values())
