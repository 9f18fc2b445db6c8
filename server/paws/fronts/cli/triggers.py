"""The commands under `paws trigger`."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from paws.fronts.cli.shared import AsJson, Inputs, read_inputs, say, show, show_json, with_service

if TYPE_CHECKING:
    from paws.service.core import Service
    from paws_schemas.triggers import TriggerInfo, TriggerReply

Overlap = Literal["queue", "skip", "allow"]
Name = Annotated[str, typer.Argument(metavar="NAME", help="The trigger's name.")]


def add(
    workflow: Annotated[str, typer.Argument(metavar="WORKFLOW", help="The name of a saved workflow.")],
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="A name for the trigger.")],
    cron: Annotated[str | None, typer.Option(metavar="EXPR", help='Times, such as "0 8 * * MON-FRI".')] = None,
    timezone: Annotated[str | None, typer.Option(metavar="ZONE", help="For --cron, such as Europe/Berlin.")] = None,
    every: Annotated[str | None, typer.Option(metavar="INTERVAL", help="Such as 30s, 15min, 2h or 1d.")] = None,
    watch: Annotated[str | None, typer.Option(metavar="FOLDER", help="Run for each file in this folder.")] = None,
    pattern: Annotated[str | None, typer.Option(metavar="GLOB", help='For --watch, such as "*.pdf".')] = None,
    webhook: Annotated[bool, typer.Option("--webhook", help="Run for each POST to /hooks/NAME.")] = False,
    inputs: Inputs = None,
    overlap: Annotated[Overlap, typer.Option(help="What to do while an earlier run has not ended.")] = "queue",
    as_json: AsJson = False,
) -> None:
    """Add a trigger, with one of --cron, --every, --watch and --webhook."""

    async def work(service: "Service") -> "TriggerReply":
        from paws.service.triggers.adding import TriggerRequest, add_trigger, files_waiting
        from paws.service.triggers.manage import trigger_reply

        given = read_inputs(inputs)
        request = TriggerRequest(workflow, name, cron, timezone, every, watch, pattern, webhook, given, overlap)
        trigger = await add_trigger(service, request, Path.cwd())
        reply = await trigger_reply(service, name)
        reply.next = f"{reply.next} {await files_waiting(service, trigger.spec)}".strip()
        return reply

    _report(work, as_json)


def list_all(as_json: AsJson = False) -> None:
    """List the triggers, each with its next time and last outcome."""
    from paws.service.triggers.manage import list_triggers

    found = with_service(list_triggers)
    if as_json:
        show_json(found)
        return
    for each in found.triggers:
        show(_describe(each))
    say(found.next)


def pause(name: Name, as_json: AsJson = False) -> None:
    """Start no more runs until it is resumed. Those under way go on."""
    from paws.service.triggers.manage import pause_trigger

    _report(lambda service: pause_trigger(service, name), as_json)


def resume(name: Name, as_json: AsJson = False) -> None:
    """Make a paused trigger active again."""
    from paws.service.triggers.manage import resume_trigger

    _report(lambda service: resume_trigger(service, name), as_json)


def remove(name: Name, as_json: AsJson = False) -> None:
    """Remove a trigger, and cancel its runs that have not begun."""
    from paws.service.triggers.manage import remove_trigger

    _report(lambda service: remove_trigger(service, name), as_json, describe=False)


def _report(work: Callable[["Service"], Awaitable["TriggerReply"]], as_json: bool, *, describe: bool = True) -> None:
    reply = with_service(work)
    if as_json:
        show_json(reply)
        return
    if describe:
        show(_describe(reply))
    if reply.token:
        show(f"  token: {reply.token}")
        say("Send the token as `Authorization: Bearer TOKEN`. It is shown only this once.")
    say(reply.next)


def _describe(trigger: "TriggerInfo") -> str:
    last = trigger.last_outcome and " ".join(
        filter(None, (trigger.last_outcome, trigger.last_time, trigger.last_run_id))
    )
    facts = {
        "when": trigger.when,
        "url": trigger.url,
        "next": trigger.next_time,
        "last": last,
        "error": None if trigger.paused else trigger.last_error,
        "queued": trigger.queued,
        "why": trigger.reason,
    }
    lines = [f"  {label}: {fact}" for label, fact in facts.items() if fact]
    return "\n".join([f"{trigger.name} runs {trigger.workflow} ({trigger.state})", *lines])
