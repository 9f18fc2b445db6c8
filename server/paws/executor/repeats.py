"""The questions that a rerun asks before an effect."""

from dataclasses import replace
from itertools import count

from paws.executor.questions import QuestionSpec
from paws.executor.revising import replan_as_told
from paws.executor.step_context import StepContext
from paws.executor.trail import ReusedApproval
from paws_schemas.payloads import Json, Outcome

ONLY_THIS_ONE = "once"


async def may_repeat(ctx: StepContext, call: Json, prior: Outcome, how: str) -> bool:
    """One answer stands for all the rounds of the step, unless it says otherwise."""
    maker = f"step {prior['step']}" + (f" of {prior['run']}" if "inherited" in prior and "run" in prior else "")
    message = (
        f"{ctx.title}: {maker} {'may have' if 'doubt' in prior else 'has'} already called {call['tool']} {how}. "
        "`skip` goes on with what it gave then, and `approve` calls it again."
    )
    if "[" in ctx.address:
        message += f' That holds for each such round of this step, unless the value is "{ONLY_THIS_ONE}".'
    earlier = {"run_id": prior.get("run"), "step": prior["step"], "output": prior.get("value")}
    details = call | {"code": "repeats_effect", "earlier": earlier}
    question = QuestionSpec("approval", message, ("skip", "approve", "reject"), details, by_plan=True)
    questions = ctx.run.journal.questions
    for number in count(1):
        slot = f"repeat|{ctx.address.plain.label}|{number}"
        answer = await ctx.ask(slot, question, shared=True)
        if answer.get("value") != ONLY_THIS_ONE or questions.step_of[questions.by_slot[slot]] == ctx.address:
            break
    return answer["decision"] == "approve"


async def may_change(ctx: StepContext, call: Json, prior: Outcome) -> bool:
    when = "Before the plan was revised" if "inherited" not in prior or "reused" in prior else f"In {prior['run']}"
    did = "may have called" if "doubt" in prior else "already called"
    message = f"{ctx.title}: call {call['tool']} with these arguments? {when}, this step {did} it with others."
    question = QuestionSpec("approval", message, ("approve", "skip", "reject"), call, by_plan=True)
    return (await ctx.ask("revised", question))["decision"] == "approve"


async def renew(ctx: StepContext, call: Json, approval: ReusedApproval) -> None:
    """Ask an APPROVE again, at its own step."""
    asked, slot = approval.asked, f"again|{approval.address}|{approval.others}"
    more = f", with {approval.others} more of its rounds," if approval.others else ""
    message = f"{asked['message']}\nThis was approved earlier{more} but a new call to {call['tool']} now follows it."
    details = asked["details"] | {"new_call": call}
    question = QuestionSpec("approval", message, ("approve", "replan", "reject"), details, by_plan=True)
    answer = await replace(ctx, address=approval.address).ask(slot, question, shared=True)
    if answer["decision"] == "replan":
        await replan_as_told(ctx, "again", f'"{asked["message"]}" was asked, and a change was asked for.', answer)
    approval.renewed = True
