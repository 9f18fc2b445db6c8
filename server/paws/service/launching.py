"""Starting a run from a form: the workflows on offer, a field for each input, and the request that they make."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from paws.planner.shipped import description_of
from paws.runtime.sources import listed
from paws.service import uploads
from paws.service.core import Service
from paws.service.run import start_run
from paws.service.saved import comment_on, describe_saved
from paws.service.starting import Request, current_plan, read_plan_source, stored_inputs
from paws.service.triggers.firing import read_workflow, workflow_file
from paws_aol.evaluate import EvaluationError, constant
from paws_aol.expressions import Number
from paws_aol.kinds import kind_named_for
from paws_aol.plan import Input, WorkflowPlan
from paws_aol.units import SIZE_UNITS, TIME_UNITS, unit_of
from paws_aol.unparse import show_value
from paws_common.text import truncate
from paws_schemas.errors import UsageError
from paws_schemas.events import Payload

LONGEST_DEFAULT = 200
_BASE_UNITS = {**dict.fromkeys(TIME_UNITS, "seconds"), **dict.fromkeys(SIZE_UNITS, "bytes")}


async def list_workflows(service: Service) -> list[Payload]:
    described = await asyncio.to_thread(describe_saved, service.home)
    return [
        {"name": name, "title": each.title, "about": each.about, "shipped": each.shipped}
        for name, each in sorted(described.items())
    ]


async def workflow_form(service: Service, name: str) -> Payload:
    plan = await read_workflow(service.home, name)
    return _form(plan, plan.title or name, {})


async def again_form(service: Service, run_id: str) -> Payload:
    """For the run's latest plan, filled in with what that run was given."""
    run = await service.store.find(run_id)
    if not (stored := await current_plan(service, run)):
        raise UsageError("plan_not_ready", f"Run {run.run_id} never had a plan.", "Ask your agent to start it again.")
    return _form(stored.parse(), run.view.title, {**stored.inputs, **stored.sources.get("", {})})


async def start_workflow(service: Service, name: str, request: Request) -> str:
    file = workflow_file(service.home, name)
    trusted = _uploads(service, request.inputs)
    return await start_run(service, replace(request, aol=read_plan_source(file), file=file, trusted=trusted))


async def start_again(service: Service, run_id: str, request: Request) -> str:
    earlier = await stored_inputs(service, await service.store.find(run_id))
    trusted = [*earlier.trusted, *_uploads(service, request.inputs)]
    return await start_run(service, replace(request, again=run_id, trusted=trusted))


def _uploads(service: Service, inputs: Mapping[str, Any]) -> list[str]:
    """To upload a file is to allow it. A path that was only typed is asked about like any other."""
    texts = (each for value in inputs.values() if isinstance(value, str | list) for each in listed(value))
    return [each for each in texts if isinstance(each, str) and uploads.is_upload(service.home, each)]


def _form(plan: WorkflowPlan, title: str, given: Mapping[str, Any]) -> Payload:
    inputs = [_field(each, given.get(each.name), comment_on(plan, each)) for each in plan.inputs]
    return {
        "title": title,
        "about": description_of(plan.text),
        "aol": plan.text,
        "inputs": inputs,
        "largest_upload": uploads.LARGEST_UPLOAD_BYTES,
    }


def _field(declared: Input, given: Any, comment: str) -> Payload:
    default, notes = None, [comment] if comment else []
    if declared.default is not None:
        with suppress(EvaluationError):
            default = constant(declared.default)
        written = truncate(show_value(declared.default), LONGEST_DEFAULT)
        if default is None and written != "nothing":
            notes.append(f"If left empty: {written}")
        elif isinstance(declared.default, Number) and (unit := _BASE_UNITS.get(unit_of(declared.default.written))):
            notes.append(f"In {unit}. The plan has {written}.")
    return {
        "name": declared.name,
        "kind": "resource" if declared.resource else declared.kind or kind_named_for(default),
        "default": default,
        "required": declared.default is None,
        "value": default if given is None else given,
        "help": " ".join(notes),
    }
