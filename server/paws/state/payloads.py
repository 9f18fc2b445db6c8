"""Payloads as stored: JSON, with each value over 64 KB moved to a file in the workspace."""

import hashlib
import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from paws.state.workspace import engine_folder, write_file
from paws_schemas.calls import ENGINE_FOLDER
from paws_schemas.events import Entry, EventType, Payload

SPILL_BYTES = 64_000
REPLAYED = ("value", "reply")
SPILLABLE = (*REPLAYED, "arguments", "results", "details", "text")

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def to_json(value: Any) -> bytes:
    try:
        return _encode(value).encode()
    except UnicodeEncodeError:  # a lone surrogate, as in a file name that is not UTF-8
        return json.dumps(value).encode()


def encode(event: Entry, workspace: Path) -> str:
    encoded = to_json(event.payload)
    # An answer cannot be made again, so it stays where no extension can reach it.
    if len(encoded) <= SPILL_BYTES or event.type == EventType.ANSWER:
        return encoded.decode()
    payload, spilled = dict(event.payload), {}
    for name in SPILLABLE:
        content = to_json(payload.get(name))
        if len(content) > SPILL_BYTES:
            sha256 = hashlib.sha256(content).hexdigest()
            write_file(engine_folder(workspace) / f"{sha256}.json", content)
            spilled[name] = {"path": f"{ENGINE_FOLDER}/{sha256}.json", "size": len(content), "sha256": sha256}
            del payload[name]
    return to_json({**payload, "spilled": spilled} if spilled else payload).decode()


def decode(text: str, workspace: Path, restore: Collection[str]) -> Payload:
    """Read the fields in `restore` back from their files. One that is missing or changed is listed under `lost`."""
    payload: Payload = json.loads(text)
    for name, entry in payload.get("spilled", {}).items():
        if name not in restore:
            continue
        path = workspace / entry["path"]
        try:
            content = path.read_bytes() if path.stat().st_size == entry["size"] else b""
        except OSError:
            content = b""
        if hashlib.sha256(content).hexdigest() == entry["sha256"]:
            payload[name] = json.loads(content)
        else:
            payload.setdefault("lost", []).append(entry["path"])
    return payload
