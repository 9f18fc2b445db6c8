"""The shapes that one server's tools have given, on disk. Losing them costs only what they would have warned of."""

import hashlib
import json
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter

from paws.config.home import Home
from paws.planner.shapes import Shape, merged, shape_of, vocabulary_of
from paws_common.places import write_atomically
from paws_schemas.catalog import ToolSpec
from paws_schemas.config import ServerConfig


class ShapeMemory:
    def __init__(self, home: Home, name: str, entry: ServerConfig) -> None:
        identity = json.dumps([name, entry.command, entry.args, entry.url]).encode()
        self._file = home.cache / "shapes" / f"{hashlib.sha256(identity).hexdigest()[:24]}.json"
        self._shapes: dict[str, Shape] = {}
        self._latest: dict[str, Shape] = {}
        self._modified = 0

    def added_to(self, tools: dict[str, ToolSpec]) -> dict[str, ToolSpec]:
        self._read()
        seen = {
            name: tools[name].model_copy(update={"seen": each}) for name, each in self._shapes.items() if name in tools
        }
        return tools | seen

    def note(self, tool: ToolSpec, value: Any) -> None:
        shape = shape_of(value, vocabulary_of(tool))
        if shape == self._latest.get(tool.name):
            return
        self._latest[tool.name] = shape
        self._read()
        before = self._shapes.get(tool.name, {})
        self._shapes[tool.name] = merged([before, shape])
        if self._shapes[tool.name] != before:
            with suppress(OSError):
                write_atomically(self._file, json.dumps(self._shapes).encode())

    def _read(self) -> None:
        """Other processes add to the file too."""
        with suppress(OSError, ValueError):
            if (modified := self._file.stat().st_mtime_ns) != self._modified:
                self._modified = modified
                self._shapes = TypeAdapter(dict[str, Shape]).validate_json(self._file.read_bytes())
