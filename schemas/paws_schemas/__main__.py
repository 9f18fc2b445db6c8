"""`python -m paws_schemas FOLDER` writes the JSON Schemas of the configuration and the replies."""

import json
import sys
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from paws_schemas.catalog import Catalog
from paws_schemas.config import Config
from paws_schemas.events import EventType
from paws_schemas.replies import Event, ExtensionList, PlanReply, RunList, RunStatus, Trial
from paws_schemas.triggers import TriggerList, TriggerReply

MODELS: dict[str, type[BaseModel]] = {
    "catalog": Catalog,
    "config": Config,
    "event": Event,
    "extension-list": ExtensionList,
    "plan-reply": PlanReply,
    "run-list": RunList,
    "run-status": RunStatus,
    "trial": Trial,
    "trigger-list": TriggerList,
    "trigger-reply": TriggerReply,
}


def schema_files() -> dict[str, str]:
    schemas = {name: model.model_json_schema() for name, model in MODELS.items()}
    payloads, shared = TypeAdapter.json_schemas([(kind, "validation", TypeAdapter(kind.payload)) for kind in EventType])
    schemas["event"] |= shared
    schemas["event"]["allOf"] = [
        {"if": {"properties": {"type": {"const": kind}}}, "then": {"properties": {"payload": payload}}}
        for (kind, _), payload in payloads.items()
    ]
    return {f"{name}.json": json.dumps(schema, indent=2) + "\n" for name, schema in schemas.items()}


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in schema_files().items():
        (folder / name).write_text(text, encoding="utf-8", newline="\n")
