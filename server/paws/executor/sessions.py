"""A call never goes to a stateful server in another session than the calls before it, unless somebody says so."""

import re
from collections.abc import Awaitable, Callable, Sequence

from paws.executor.outcomes import Failure
from paws.executor.questions import QuestionSpec
from paws.executor.step_context import StepContext
from paws_aol.plan import Finish, Step
from paws_schemas.addresses import Address
from paws_schemas.events import EventType
from paws_schemas.payloads import Connected, Outcome

MOST_STEPS_NAMED = 10
SETTING_UP = "session+"
# Servers seldom mark such tools as safe to repeat. The question names them, so the answer covers them.
_SETS_UP = re.compile(r"(?:^|[._-])(navigate|goto|log_?in|sign_?in|connect|select|switch|use|cd)(?:$|[_-])")

Calls = Sequence[tuple[Address, Outcome]]
Resend = Callable[[StepContext, Outcome], Awaitable[Failure | None]]


def is_stateful(ctx: StepContext, extension: str) -> bool:
    frames = ctx.frame.lineage()
    said = any(grant.stateful and grant.extension == extension for frame in frames for grant in frame.plan.grants)
    return ctx.run.ports.tools.is_stateful(extension, said or bool(ctx.run.sessions.history(extension).calls))


def note_connection(ctx: StepContext, extension: str, session: str, *, stateful: bool) -> None:
    before = ctx.run.journal.sessions.latest.get(extension)
    if before == session:
        return
    ctx.run.log(EventType.CONNECTED({"extension": extension, "session": session}))
    if before and not stateful:
        message = (
            f"`{extension}` was started again in the middle of the run. If it keeps anything between calls, such as a "
            f'login, that was lost: set "stateful": true in its entry, or write `{extension}: execute, stateful`.'
        )
        ctx.run.log(EventType.WARNING({"message": message}))


def missing_session(ctx: StepContext, extension: str, session: str) -> str | None:
    """The session that the plan's calls so far were made in, if that is not this one."""
    history = ctx.run.sessions.history(extension)
    if not history.calls or ctx.address.startswith(SETTING_UP):
        return None
    needed = ctx.run.journal.sessions.stands_for(history.calls[-1][1]["session"]["id"])
    return needed if needed != session or history.setting_up.locked() else None


async def ask_what_to_resend(ctx: StepContext, extension: str, lost: str) -> Calls:
    """Gives the earlier calls that are to be sent again in a new session."""
    calls = list(ctx.run.sessions.history(extension).calls)
    plain = [(address, each) for address, each in calls if _is_plain(each)]
    risky = {address.plain.label: each for address, each in calls if not _is_plain(each)}
    why = "belongs to an earlier run" if "inherited" in calls[-1][1] else "was lost"
    again = f"sending {_named(plain)} again" if plain else ""
    asking = f"asking about {_named([each for each in calls if not _is_plain(each[1])])}" if risky else ""
    message = (
        f"{ctx.title} needs the session with `{extension}`, which {why}. A new one has no login, page or selection. "
        f"`retry` sets it up again, by {' and '.join(filter(None, (again, asking)))}; `approve` goes on with a new one "
        "as it is; `reject` stops the run."
    )
    details = {"line": ctx.line, "code": "session_lost", "extension": extension}
    question = QuestionSpec("escalation", message, ("retry", "approve", "reject"), details, by_plan=True)
    if (await ctx.ask(f"session|{lost}", question, shared=True))["decision"] != "retry":
        return []
    allowed = {label for label, outcome in risky.items() if await _may_resend(ctx, lost, label, outcome, calls)}
    return [(address, each) for address, each in calls if _is_plain(each) or address.plain.label in allowed]


async def _may_resend(ctx: StepContext, lost: str, label: str, outcome: Outcome, calls: Calls) -> bool:
    times = sum(address.plain.label == label for address, _ in calls)
    often = f" ({times} calls)" if times > 1 else ""
    message = (
        f"To set up the session, call {outcome['tool']} of step {label} again{often}? "
        "It is not safe to repeat: `approve` if it only prepared the session, and `skip` if it changed something."
    )
    details = {"code": "repeats_effect", "tool": outcome["tool"], "arguments": outcome["session"]["arguments"]}
    question = QuestionSpec("approval", message, ("skip", "approve", "reject"), details)
    return (await ctx.ask(f"session|{lost}|{label}", question, shared=True))["decision"] == "approve"


async def set_up(
    ctx: StepContext, extension: str, lost: str, session: str, calls: Calls, resend: Resend
) -> Failure | None:
    """Branches come here together, and the first does it for all."""
    log, history = ctx.run.journal.sessions, ctx.run.sessions.history(extension)
    async with history.setting_up:
        if log.stands_for(lost) != lost or lost == session:
            return None
        # If this is cut short, the half-made session is one more that was lost, and is asked about afresh.
        unfinished = f"{session}-{ctx.run.journal.questions.asked}"
        ctx.run.log(EventType.CONNECTED(Connected(extension=extension, session=unfinished, replaces=lost)))
        for number, (address, outcome) in enumerate(calls, 1):
            step = Step(SETTING_UP, f"Set up `{extension}` again, as step {address} did", Finish(), line=ctx.line or 0)
            if failure := await resend(ctx.at(step, f"{SETTING_UP}{unfinished}.{number}"), outcome):
                message = (
                    f"The session with `{extension}` could not be set up again, at step {address}. {failure.message}"
                )
                return Failure("call", "session_lost", message, needs_user=True)
        ctx.run.log(EventType.CONNECTED(Connected(extension=extension, session=session, replaces=unfinished)))
    return None


def _is_plain(outcome: Outcome) -> bool:
    return outcome.get("nature") != "effect" or bool(_SETS_UP.search(outcome["tool"].partition(".")[2].lower()))


def _named(calls: Calls) -> str:
    steps = list(
        {address.plain.label: f"step {address.plain.label} ({each['tool']})" for address, each in calls}.values()
    )
    return ", ".join(steps[:MOST_STEPS_NAMED]) + (" and more" if len(steps) > MOST_STEPS_NAMED else "")
