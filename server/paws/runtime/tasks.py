"""An `llm` call as a task for the calling agent, where no writer model is configured."""

from typing import Any

from paws_common.models import writing
from paws_common.places import Places
from paws_schemas.catalog import ToolSpec
from paws_schemas.errors import UsageError
from paws_schemas.payloads import Json


def describe_task(tool: ToolSpec, arguments: dict[str, Any], places: Places) -> Json:
    """The question's details. Blocks. Raises PawsError where the tool itself would have refused the call."""
    if fault := writing.schema_fault(arguments, tool.input_schema):
        raise UsageError("bad_arguments", f"{tool.name} cannot take these arguments. {fault}.")
    writing.check_prompt(arguments["prompt"])
    details = {name: arguments[name] for name in ("prompt", "system", "schema") if arguments.get(name) is not None}
    if "count" in arguments:
        details["schema"] = writing.list_schema(arguments["count"])
    if "schema" in details:
        writing.check_schema(details["schema"])
    pictures = [places.existing_file(image) for image in arguments.get("images") or ()]
    for path in pictures:
        writing.check_picture(path)
    return details | ({"pictures": [*map(str, pictures)]} if pictures else {})
