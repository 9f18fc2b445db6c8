"""What the verbs need for dry runs: their canned replies, and the list that the real run is held to."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from paws.executor.fingerprints import replaced
from paws.service.core import Service
from paws.service.starting import Request, zero_of
from paws.state.reading import read_effects
from paws.state.tables import RunRow
from paws_aol.checker.check import tools_named
from paws_aol.plan import Call, PlanPath, WorkflowPlan, family, walk
from paws_common.text import read_text
from paws_schemas.addresses import Address
from paws_schemas.errors import UsageError
from paws_schemas.events import Entry, EventType
from paws_schemas.nearest import nearest

_MOCK_EXAMPLE = 'Write a JSON object of replies by tool or step, such as {"shop.list_orders": [], "3": "done"}.'


def read_mock(file: Path) -> dict[str, Any]:
    try:
        mock = json.loads(read_text(file))
    except (OSError, ValueError, RecursionError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UsageError("bad_mock", f"The replies in {file} cannot be read: {cause}.", _MOCK_EXAMPLE) from error
    if not isinstance(mock, dict):
        raise UsageError("bad_mock", f"{file} does not hold a JSON object.", _MOCK_EXAMPLE)
    return mock


def check_mock(mock: Mapping[str, Any], plan: WorkflowPlan) -> None:
    """A misspelt name would otherwise let the real read be made in silence."""
    known = [*(str(tool) for member in family(plan) for tool in tools_named(member)), *_calls_in(plan, "")]
    for key in mock:
        if Address(key).label not in known:
            message = f"A reply is given for `{key[:100]}`, which is no tool or USE step of this plan."
            raise UsageError("bad_mock", message, nearest(key, known) or _MOCK_EXAMPLE)


def _calls_in(plan: WorkflowPlan, prefix: str) -> list[str]:
    labels = []
    for step in walk(plan.steps):
        if isinstance(step.body, Call) and isinstance(target := step.body.target, PlanPath):
            labels += _calls_in(plan.sub_plans[target.path], f"{prefix}{step.label}/")
        elif isinstance(step.body, Call):
            labels.append(prefix + step.label)
    return labels


async def listed_effects(service: Service, request: Request, source: RunRow | None, run_id: str) -> list[Entry]:
    """The event that holds a run to the dry run that it comes from. A request that changes anything is not held."""
    changed = (
        not request.from_run
        or request.aol
        or request.prompt
        or request.plan_id
        or request.inputs
        or request.resources
        or request.redo
    )
    if not source or not source.view.dry_run or source.view.state != "succeeded" or changed or request.is_dry:
        return []
    if (await zero_of(service, source)).get("mock"):
        return []
    workspace = service.home.workspace(source.run_id)
    effects = await service.store.db.call(read_effects, source, workspace, 0, source.view.effects)
    # Reversed, so that a step's first attempt is the one that stays.
    by_step = {Address(each.step).plain: each.model_dump(exclude={"step"}) for each in reversed(effects)}
    value = replaced(by_step, source.run_id, run_id)
    return [
        EventType.EFFECTS_LISTED(
            {"run_id": source.run_id, "value": value, "complete": not source.view.cut_short}
        ).entry()
    ]
