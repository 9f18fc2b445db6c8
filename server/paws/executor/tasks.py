"""What the calling agent does in place of a model: it answers an `llm` call, or judges a `satisfies` check."""

from typing import TYPE_CHECKING, Any

from paws.executor.outcomes import Failure, Final, Output
from paws.executor.questions import QuestionSpec
from paws.executor.step_context import StepContext
from paws_schemas.catalog import ToolSpec
from paws_schemas.errors import PawsError
from paws_schemas.payloads import Json

if TYPE_CHECKING:
    from paws.executor.tool_call import CallSpec


def is_task(ctx: StepContext, attempt: int, extension: str) -> bool:
    """One that has been asked stays a task, also if a writer has been configured since."""
    return ctx.run.ports.tools.is_answered_by_caller(extension) or ctx.has_asked(f"task:{attempt}")


async def ask_task(ctx: StepContext, spec: "CallSpec", tool: ToolSpec, arguments: Json) -> Output | Final | Failure:
    attempt, name, feedback = spec.number, spec.tool, spec.feedback
    slot, details = f"task:{attempt}", Json()
    if not ctx.has_asked(slot):
        try:
            details = {"tool": str(name)} | await ctx.run.ports.tools.describe_task(tool, arguments)
        except PawsError as error:
            return Failure("call", error.code, str(error))
        details |= {"feedback": f"The last answer was refused. {feedback}"} if feedback else {}
    message = f"{ctx.title}: {ctx.description or name}"
    answer = await ctx.ask(slot, QuestionSpec("task", message, ("answer", "skip", "reject"), details))
    if answer["decision"] == "skip":
        return Final(spec.reuse.marks | {"skipped": True, "value": None})
    output = spec.reuse.marks | {"attempt": attempt, "tool": str(name), "value": answer["value"]}
    return Output(output | await spec.reuse.files.after(None, read_only=True, first=False), repeatable=True)


def to_be_judged(ctx: StepContext, slot: str, output: Any) -> Json:
    """For a question's details: what the checks under `slot` asked of a judge that gave no verdict."""
    facts = [fact for name, fact in ctx.past.facts.items() if name.startswith(f"{slot}|") and "subject" in fact]
    if not facts:
        return {}
    others = [fact["subject"] for fact in facts if fact["subject"] != output]
    details: Json = {"criterion": "; and ".join(fact["criterion"] for fact in facts)}
    details |= {"subject": others[0] if len(others) == 1 else others} if others else {}
    return details | ({"pictures": named} if (named := [path for fact in facts for path in fact["paths"]]) else {})
