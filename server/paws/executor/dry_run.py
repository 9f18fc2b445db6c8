"""A dry run makes the calls that are harmless, and lists the others without sending them.

An unsent call logs UNSENT in place of ACTION_START, and its outcome is marked `unsent`. What was read after one is
marked `provisional`. No later run reuses either. A run made from a dry run is held to the effects that it listed.
"""

import re
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from paws.executor.outcomes import TOOL_ERROR, Failure, Final, Output
from paws.executor.questions import QuestionSpec
from paws.executor.sessions import is_stateful
from paws.executor.step_context import StepContext
from paws.executor.unknown import UnknownValue, agrees, first_unknown, unknown
from paws_aol.conditions import decide, needs_judge
from paws_aol.evaluate import Environment, EvaluationError
from paws_aol.expressions import Condition
from paws_aol.plan import PlanPath, ToolName
from paws_common.text import truncate
from paws_schemas.addresses import Address
from paws_schemas.catalog import ToolSpec
from paws_schemas.events import EventType
from paws_schemas.payloads import Json, Outcome

if TYPE_CHECKING:
    from paws.executor.tool_call import CallSpec

MOCK_ERROR = "$error"
FAILURE_CHARACTERS = 300
_LIKE_A_READ = re.compile(r"(?:^|[_-])(?:get|list|read|search|find|fetch|query|describe|show|lookup)(?![a-z])")
_LIKE_A_WRITE = re.compile("write|create|add|update|delete|remove|send|mark")


def hold_back(ctx: StepContext, spec: "CallSpec", tool: ToolSpec, arguments: Json) -> Output | Final | Failure | None:
    """What stands for the call's result, or None if the call is to be made."""
    name, attempt = spec.tool, spec.number
    tools, mock = ctx.run.ports.tools, _mock_for(ctx, name)
    entitlement = tools.entitlement(name.extension, tool, spec.access, arguments)
    if entitlement.verdict == "refuse" and not entitlement.needs:
        return None
    # A read that the configuration guards is not made without its yes.
    effect = entitlement.verdict == "ask" or tools.footprint(name.extension, tool, arguments) == "effect"
    mark = first_unknown(arguments) or _unknown_session(ctx, name)
    if not (effect or mark or mock):
        return None
    ctx.frame.check_halt()
    if entitlement.verdict != "allow" or spec.needs_approval:
        ctx.pass_over(f"approval:{attempt}", "approval", entitlement.reason or f"Call {name}?")
    if (effect or not tool.read_only) and not ctx.recall(slot := f"unsent:{attempt}"):
        ctx.log(EventType.UNSENT({"slot": slot, "tool": str(name), "arguments": arguments, "line": ctx.line or 0}))
    if not mock:
        if effect and _may_only_read(tool):
            ctx.warn(
                "unmarked",
                f"{name} is not marked read-only, so it was not sent and its value is unknown. If it only reads, "
                f"the user can list it under mcpServers.{name.extension}.readOnlyTools.",
            )
        return Final({"value": unknown(ctx.address) if effect else mark, "unsent": True})
    (reply,) = mock
    if isinstance(reply, dict) and reply.keys() == {MOCK_ERROR}:
        return Failure("call", TOOL_ERROR, str(reply[MOCK_ERROR]), tool.repeatable)
    return Output({"attempt": attempt, "value": reply, "unsent": True}, tool.repeatable)


def _may_only_read(tool: ToolSpec) -> bool:
    """By its name. This only words a warning, and never lets a call through."""
    return not (tool.read_only or tool.destructive or _LIKE_A_WRITE.search(tool.name)) and bool(
        _LIKE_A_READ.search(tool.name)
    )


def _unknown_session(ctx: StepContext, name: ToolName) -> str | None:
    """A browser that was never sent to its page would be read as blank, and the plan would go on as if that were so."""
    first = ctx.run.journal.dry.first_unsent.get(name.extension)
    return unknown(first[0]) if first and is_stateful(ctx, name.extension) else None


def _mock_for(ctx: StepContext, name: ToolName | PlanPath) -> tuple[Any, ...]:
    """The reply for this round, else this step, else this tool. It is in a tuple, since it may be None."""
    mock = ctx.run.journal.dry.mock
    return next(((mock[key],) for key in (ctx.address.plain, ctx.address.plain.label, str(name)) if key in mock), ())


def as_read(
    ctx: StepContext, spec: "CallSpec", tool: ToolSpec, arguments: Json, result: Output | Failure
) -> Output | Failure:
    """Mark what was read before an effect or a wait, where a real run reads it after."""
    dry, extension = ctx.run.journal.dry, spec.tool.extension
    if isinstance(result, Failure) or not (dry.first_unsent or dry.timers):
        return result
    if ctx.run.ports.tools.footprint(extension, tool, arguments) == "read":
        result.payload["provisional"] = True
        if (first := dry.first_unsent.get(extension)) and _follows(ctx, first) and _is_first_round(ctx):
            message = (
                f"{ctx.title} read `{extension}` as it is without the call of step {first[0]}, which was not sent."
            )
            ctx.log(EventType.WARNING({"message": f"{message} A real run may read something else."}))
    return result


def excuse(ctx: StepContext, name: ToolName | PlanPath, failure: Failure) -> Final | None:
    """A step that comes after an unsent call may fail for that reason alone, so the dry run warns and goes on."""
    first = next((each for each in ctx.run.journal.dry.first_unsent.values() if _follows(ctx, each)), None)
    if not first or (failure.kind == "call" and failure.code != TOOL_ERROR) or _mock_for(ctx, name):
        return None
    message = (
        f"{ctx.title} failed in the dry run, perhaps only because the call of step {first[0]} was not sent. "
        f"Its value is unknown. {truncate(failure.message, FAILURE_CHARACTERS)}"
    )
    ctx.log(EventType.WARNING({"message": message}))
    return Final({"value": unknown(ctx.address), "unsent": True})


def _follows(ctx: StepContext, unsent: tuple[Address, int]) -> bool:
    """In the plan's text. A loop's read seldom depends on what the round before it did further down."""
    return unsent[1] < (ctx.line or 0)


def _is_first_round(ctx: StepContext) -> bool:
    return ctx.address.replace("[1]", "") == ctx.address.label


async def checks_to_make(ctx: StepContext, slot: str, checks: Sequence[Condition]) -> Sequence[Condition]:
    """A dry run pays no judge, and cannot check what it does not know."""
    if not ctx.run.journal.dry.active:
        return checks
    return [each for each in checks if not needs_judge(each) and await ctx.compute(slot, partial(_is_known, each))]


def _is_known(check: Condition, view: Environment) -> bool:
    try:
        decide(check, view)
    except UnknownValue:
        return False
    except EvaluationError:
        pass
    return True


def passed(ctx: StepContext, outcome: Outcome) -> Outcome:
    """The outcome of an approval or a timer, which a real run must meet afresh if a dry run only passed it."""
    return outcome | {"unsent": True} if ctx.run.journal.dry.active and "reused" not in outcome else outcome


async def keep_to_the_list(ctx: StepContext, spec: "CallSpec", tool: ToolSpec, arguments: Json) -> None:
    """In a run that makes a dry run real, ask before an effect that the dry run did not show."""
    listed, name = ctx.run.journal.dry.listed, spec.tool
    if (
        not listed
        or spec.number > 1
        or ctx.run.undoing
        or ctx.run.ports.tools.footprint(name.extension, tool, arguments) != "effect"
    ):
        return
    shown = listed["value"].get(ctx.address.plain)
    if agrees(shown, {"tool": str(name), "arguments": arguments}) if shown else not listed["complete"]:
        return
    message = f"{ctx.title}: call {name} with these arguments? The dry run {listed['run_id']} " + (
        "listed another call here." if shown else "did not list this call."
    )
    details = {"line": ctx.line, "tool": str(name), "arguments": arguments} | ({"listed": shown} if shown else {})
    await ctx.ask("unlisted", QuestionSpec("approval", message, ("approve", "reject"), details))
