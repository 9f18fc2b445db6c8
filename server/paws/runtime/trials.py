"""A trial is one read-only call, made as a dry run of a one-step plan, so that every rule of a run holds for it."""

from collections.abc import Mapping
from typing import Any

from paws.planner.shapes import Shape, shape_beside, vocabulary_of
from paws.runtime.checking import RunInputs, check_text
from paws.runtime.footprint import costs_money
from paws.runtime.setup import Setup
from paws.state.stored_plan import StoredPlan
from paws_aol.unparse import quote
from paws_schemas.catalog import ToolSpec
from paws_schemas.errors import PawsError, UsageError
from paws_schemas.nearest import nearest
from paws_schemas.replies import RunStatus

_INSTEAD = "A dry run lists such a call without sending it. If it is harmless, run a short plan that gives its reply."


async def plan_trial(setup: Setup, name: str, arguments: Mapping[str, Any]) -> tuple[StoredPlan, ToolSpec]:
    extension, tool = await _find(setup, name)
    if costs_money(extension, setup.config):
        raise UsageError("not_read_only", f"{name} may cost money, so it cannot be tried.", _INSTEAD)
    if not tool.read_only:
        hint = f"{_INSTEAD} If it only reads, the user can list it under mcpServers.{extension}.readOnlyTools."
        raise UsageError("not_read_only", f"{name} is not marked read-only, so it cannot be tried.", hint)
    # As inputs, the values are never read as AOL.
    inputs = {f"argument_{number}": value for number, value in enumerate(arguments.values()) if value is not None}
    pairs = [
        f"{quote(key)}: {'null' if value is None else f'argument_{number}'}"
        for number, (key, value) in enumerate(arguments.items())
    ]
    lines = [
        *("PROVIDER", f"{extension}: read-only", "USER INPUTS", *(f"{each}: required" for each in inputs)),
        *("WORKFLOW LOGIC", "Step 1: Try it", f"USE {name}", *([f"WITH {', '.join(pairs)}"] if pairs else [])),
        *("SAVE AS reply", "IF it fails THEN stop", "RESULT value: reply"),
    ]
    checked = await check_text(setup, "\n".join(lines), RunInputs(inputs=setup.masker.value(inputs)))
    if not checked.stored:
        fault = next(each for each in checked.diagnostics if each.severity == "error")
        raise UsageError(fault.code, fault.message, fault.hint)
    return checked.stored, tool


def read_trial(status: RunStatus, tool: ToolSpec) -> tuple[Any, Shape]:
    """The value and its shape. Raises PawsError unless the call was made and succeeded."""
    if status.state == "failed" and status.error:
        raise PawsError(status.error.code, status.error.message)
    if status.effects_total:
        hint = "Run a plan that makes the call, and have that approved. Only a person can, and not through these tools."
        raise UsageError("needs_approval", "The configuration wants a person to approve this call.", hint)
    if status.state != "succeeded":
        why = "asked a question" if status.questions else "did not answer in time"
        raise PawsError("trial_unfinished", f"The tool {why}.", "Call it from a plan, which can wait.")
    value = status.results["value"]
    return value, shape_beside(value, vocabulary_of(tool))


async def _find(setup: Setup, name: str) -> tuple[str, ToolSpec]:
    extension, _, own = name.partition(".")
    if extension not in setup.client.servers or not own:
        hint = f"Write EXTENSION.TOOL. The extensions are {', '.join(setup.client.servers)}."
        raise UsageError("unknown_tool", f"There is no tool `{name[:100]}`.", hint)
    for refresh in (False, True):
        spec = (await setup.catalog([extension], refresh=refresh)).extensions[extension]
        if spec.tools is None:
            raise UsageError("extension_unavailable", spec.problem or "", spec.remedy or "")
        if own in spec.tools:
            return extension, spec.tools[own]
    hint = nearest(own, spec.tools or ()) or f"`list_extensions` names the tools of {extension}."
    raise UsageError("unknown_tool", f"`{extension}` has no tool `{own[:100]}`.", hint)
