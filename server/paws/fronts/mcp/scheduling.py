"""The tool `schedule_workflow`. An agent may list, pause and remove; only a person makes a trigger active."""

from typing import Any

import mcp_types as types

from paws.fronts.mcp.elicitation import RunWaiter
from paws.fronts.mcp.tools import OWN_TOOLS
from paws.service.core import Service
from paws.service.triggers import manage
from paws.service.triggers.adding import TriggerRequest, ask_to_activate, propose_trigger, request_for_run
from paws_schemas.errors import UsageError
from paws_schemas.replies import Reply, RunStatus


async def schedule_workflow(
    waiter: RunWaiter, params: types.CallToolRequestParams, arguments: dict[str, Any], run_id: str, deadline: float
) -> Reply | types.InputRequiredResult:
    service, action = waiter.service, arguments.pop("action", "add")
    if action == "list":
        return await manage.list_triggers(service)
    if not (name := arguments.get("name")):
        raise UsageError("missing_argument", "schedule_workflow needs the trigger's name.")
    if action in ("pause", "remove"):
        return await (manage.pause_trigger if action == "pause" else manage.remove_trigger)(service, name)
    if action not in ("add", "resume"):
        raise UsageError(
            "bad_argument", f"There is no action {action[:50]!r}.", "Give add, list, pause, resume or remove."
        )
    if params.request_state:
        asked = await waiter.resume(params.request_state, params.input_responses or {}, deadline)
    else:
        if action == "add":
            await propose_trigger(service, await _request(service, arguments, run_id))
        if (trigger := await manage.find_trigger(service, name)).state == "active":
            return await manage.trigger_reply(service, name)
        asked = await waiter.wait(await ask_to_activate(service, trigger), deadline)
    is_allowed = isinstance(asked, RunStatus) and asked.state == "succeeded"
    return await manage.trigger_reply(service, name) if is_allowed else asked


async def _request(service: Service, arguments: dict[str, Any], run_id: str) -> TriggerRequest:
    if not run_id and "workflow" not in arguments:
        hint = "Give a saved workflow, or the run_id of a run that succeeded."
        raise UsageError("missing_argument", "There is nothing to schedule.", hint)
    request = TriggerRequest(**{"workflow": arguments["name"], **arguments})
    return await request_for_run(service, run_id, request, OWN_TOOLS) if run_id else request
