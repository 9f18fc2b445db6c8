"""Statuses, questions and events as plain text."""

import json
from textwrap import indent
from typing import Any

from paws_common.text import truncate
from paws_schemas.replies import ENDED, ActiveStep, Event, Question, RunList, RunStatus

LONGEST_VALUE = 4000
LONGEST_EVENT = 160
_CUT = "… (--json has the rest)"
_SAID_ELSEWHERE = (
    "line",
    "attempt",
    "code",
    "error",
    "tool",
    "reasons",
    "files",
    "steps",
    "subject",
    "resource",
    "folders",
    "hosts",
)
_BOOKKEEPING = ("left", "key", "checks", "slot", "idempotency_key", "repeatable", "description", "plan", "workspace")


def describe_status(status: RunStatus) -> str:
    progress = status.progress
    lines = [f"{status.title}: {status.state}, {progress.done} of {progress.total} steps done"]
    lines[0] += f" ({status.reused_steps} reused)" if status.reused_steps else ""
    lines += [f"  {describe_active(step)}" for step in status.active]
    lines += [f"Warning: {warning}" for warning in status.warnings]
    if error := status.error:
        where = f" at step {error.step}" if error.step and "+" not in error.step else ""
        lines.append(f"Error{where}{f' (line {error.line})' if error.line else ''}: {error.message}")
    lines += [_labelled(name, value) for name, value in status.results.items()]
    lines += _describe_dry_run(status) if status.dry_run else []
    lines += [f"\n{describe_question(status.run_id, question)}" for question in status.questions]
    if status.open_questions > len(status.questions):
        lines.append(f"… and {status.open_questions - len(status.questions)} more questions.")
    if status.state not in ENDED and not status.active and not status.questions:
        last = f"The last step to succeed was {status.last_successful_step}. " if status.last_successful_step else ""
        lines.append(f"{last}`paws resume {status.run_id}` follows it, and picks it up if it has stopped.")
    if status.state != "succeeded" or not status.results:
        lines.append(f"Workspace: {status.workspace}")
    return "\n".join(lines)


def _describe_dry_run(status: RunStatus) -> list[str]:
    count, effects = status.effects_total or 0, status.effects or []
    least = "" if status.effects_complete else "at least "
    lines = [f"\nThis dry run changed nothing. A real run would have {least}{count} effect{'s' * (count != 1)}."]
    for effect in effects:
        lines.append(f"  Step {effect.step}: {effect.tool}")
        lines += [indent(_labelled(name, value), "    ") for name, value in effect.arguments.items()]
    if len(effects) < count:
        lines.append(f"  … `paws resume {status.run_id}` lists them all.")
    lines += [f"  Passed, at step {each.step}: {each.kind}: {each.message}" for each in status.passed or ()]
    if status.state == "succeeded":
        lines.append(f"`paws run --from-run {status.run_id}` makes it real.")
    return lines


def describe_active(step: ActiveStep) -> str:
    text = step.description if "+" in step.step else f"Step {step.step}: {step.description}"
    if step.attempt > 1:
        text += f" (attempt {step.attempt})"
    if report := step.progress:
        amount = f"{report['done'] / report['total']:.0%}" if report.get("total") else f"{report['done']:g}"
        text += f" - {amount} {report.get('message') or ''}".rstrip()
    return text


def describe_question(run_id: str | None, question: Question) -> str:
    """With `run_id`, it ends with the command that answers it."""
    details = {name: value for name, value in question.details.items() if name not in _SAID_ELSEWHERE}
    shown = details.pop("show", {})
    if "brief" in details:
        details["brief"] = "see `paws status RUN --json`"
    lines = [f"Question {question.question_id} ({question.kind}): {question.message}"]
    if question.kind != "limit":
        # What a yes covers, or a task asks, is never cut.
        room = None if question.kind in ("approval", "task") else LONGEST_VALUE
        lines += [indent(_labelled(name, value, room), "  ") for name, value in [*shown.items(), *details.items()]]
    if run_id:
        more = {"input": " --value VALUE", "task": " --value VALUE", "plan": " --aol FILE"}.get(question.kind, "")
        lines.append(f"  paws approve {run_id} {question.question_id} --decision {'|'.join(question.options)}{more}")
    return "\n".join(lines)


def describe_runs(listing: RunList) -> str:
    if not listing.runs:
        return "There are no runs yet. Start one with `paws run FILE`."
    return "\n".join(
        f"{run.run_id}  {run.state:<9}  {f'{run.progress.done}/{run.progress.total}':>9}  "
        f"{run.created[:16].replace('T', ' ')}Z  {run.title}"
        for run in listing.runs
    )


def describe_event(event: Event) -> str:
    told = {
        name: value
        for name, value in event.payload.items()
        if name not in _BOOKKEEPING and value not in (None, [], {}, "")
    }
    head = f"{event.seq:>5} {event.time[11:23]} {event.type:<15} {event.step or '':<8}"
    if event.type.startswith("PLANNER_"):
        return "\n".join([head, *(indent(_labelled(name, value, None), " " * 6) for name, value in told.items())])
    text = " ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in told.items())
    whole = event.type in ("FAILURE", "QUESTION", "IN_DOUBT", "RUN_FAILED")
    return f"{head} {truncate(text, LONGEST_VALUE if whole else LONGEST_EVENT, _CUT)}".rstrip()


def _labelled(name: str, value: Any, room: int | None = LONGEST_VALUE) -> str:
    text = _as_text(value) if room is None else truncate(_as_text(value), room, _CUT)
    return f"{name}:\n{indent(text, '  ')}" if "\n" in text else f"{name}: {text}"


def _as_text(value: Any) -> str:
    if isinstance(value, dict) and isinstance(value.get("path"), str) and "size" in value:
        return str(value["path"])
    if isinstance(value, str):
        return value
    short = json.dumps(value, ensure_ascii=False)
    if len(short) <= 100:
        return short
    if isinstance(value, list):
        return "\n".join(f"- {indent(_as_text(item), '  ').lstrip()}" for item in value)
    return "\n".join(_labelled(name, item, None) for name, item in value.items()) if isinstance(value, dict) else short
