"""Following a run in the foreground: live progress, and its questions asked at the terminal."""

import asyncio
import json
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import aclosing, contextmanager
from pathlib import Path
from typing import Any

from paws.fronts.cli.describing import describe_active, describe_question, describe_status
from paws.fronts.cli.shared import FAILED, WAITING, say, show, show_json
from paws.service.approve import Answer, approve
from paws.service.core import COMMAND_LINE, Service
from paws.service.starting import read_plan_source
from paws.service.status import follow, needs_no_process, with_all_effects
from paws_aol.source import decode
from paws_common.json_text import refuse_constant
from paws_common.nesting import too_deep
from paws_common.text import printable
from paws_schemas.errors import PawsError
from paws_schemas.replies import Question, RunStatus

_EXIT_CODES = {"succeeded": 0, "waiting": WAITING}
_EVERYDAY_WORDS = {"y": "approve", "yes": "approve", "n": "reject", "no": "reject"}


async def follow_run(service: Service, run_id: str, as_json: bool) -> int:
    """Gives the exit code."""
    at_terminal = sys.stdin.isatty() and sys.stderr.isatty()
    say(f"Run {run_id}")
    try:
        status = await _watch(service, run_id, stop_at_questions=at_terminal)
        while status.questions and at_terminal:
            try:
                await _put_to_user(service, run_id, status.questions[0])
            except EOFError:
                at_terminal = False
            status = await _watch(service, run_id, stop_at_questions=at_terminal)
    except asyncio.CancelledError:
        say(f"\nInterrupted. Nothing is lost: `paws resume {run_id}` goes on from here.")
        raise
    status = await with_all_effects(service, status)
    show_json(status) if as_json else show(describe_status(status))
    return _EXIT_CODES.get(status.state, FAILED)


def read_value(text: str) -> Any:

    try:
        return json.loads(text, parse_constant=refuse_constant)
    except ValueError:
        return text
    except RecursionError:
        raise too_deep("The value") from None


async def _watch(service: Service, run_id: str, *, stop_at_questions: bool) -> RunStatus:
    with _live_display() if sys.stderr.isatty() else _line_display() as display:
        async with aclosing(follow(service, run_id)) as statuses:
            async for status in statuses:
                display(status)
                if needs_no_process(status) or (stop_at_questions and status.questions):
                    break
    return status


@contextmanager
def _line_display() -> Iterator[Callable[[RunStatus], None]]:
    """For a log file: a line when a step is seen to start, and one for each question that does not end the command."""
    told: set[object] = set()

    def display(status: RunStatus) -> None:
        now: dict[object, str] = {
            (step.step, step.attempt): f"[{status.progress.done}/{status.progress.total}] {describe_active(step)}"
            for step in status.active
        }
        if status.active:
            now |= {each.question_id: describe_question(status.run_id, each) for each in status.questions}
        for line in (line for key, line in now.items() if key not in told):
            say(line)
        told.clear()
        told.update(now)

    yield display


@contextmanager
def _live_display() -> Iterator[Callable[[RunStatus], None]]:
    from rich.console import Console, Group
    from rich.live import Live
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
    from rich.text import Text

    console = Console(stderr=True)
    title = TextColumn("{task.description}", style="bold", markup=False)
    bar = Progress(SpinnerColumn(), title, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), console=console)
    task = bar.add_task("")

    with Live(bar, console=console, transient=True, refresh_per_second=8, redirect_stdout=False) as live:

        def display(status: RunStatus) -> None:
            name = printable(status.title) + (" (planning)" if status.state == "planning" else "")
            bar.update(task, description=name, completed=status.progress.done, total=status.progress.total or None)
            lines = [f"  {printable(describe_active(step))}" for step in status.active[:8]]
            live.update(Group(bar, *(Text(line, no_wrap=True, overflow="ellipsis") for line in lines)))

        yield display


async def _put_to_user(service: Service, run_id: str, question: Question) -> None:
    say(f"\n{describe_question(None, question)}")
    try:
        await approve(service, run_id, [question.question_id], await _read_answer(question), COMMAND_LINE)
    except PawsError as error:
        say(str(error))


async def _read_answer(question: Question) -> Answer:
    if question.kind == "input":
        return Answer("answer", read_value(await _prompt("Your answer")))
    if question.kind == "task":
        typed = await _prompt("Your answer, as JSON" if "schema" in question.details else "Your answer")
        return Answer("answer", typed)
    while True:
        typed = (await _prompt(" / ".join(question.options))).strip().lower()
        meant = [
            option for option in question.options if typed and option.startswith(_EVERYDAY_WORDS.get(typed, typed))
        ]
        if len(meant) == 1:
            break
    decision = meant[0]
    if decision == "answer":
        return Answer(decision, read_value(await _prompt("The output, as JSON or text")))
    if decision == "replan" and question.kind == "plan":
        return Answer(decision, aol=decode(read_plan_source(Path((await _prompt("The plan's file")).strip()))))
    if decision == "replan" or (decision == "retry" and "tool" in question.details and question.kind == "escalation"):
        return Answer(decision, feedback=await _prompt("What should change (optional)") or None)
    return Answer(decision)


async def _prompt(label: str) -> str:
    """On a daemon thread: the run's other branches go on meanwhile, and Ctrl-C does not wait for a line."""
    loop = asyncio.get_running_loop()
    line: asyncio.Queue[str] = asyncio.Queue()
    print(f"{label}: ", end="", file=sys.stderr, flush=True)
    # Unbuffered, since a thread that holds the buffer's lock would abort the interpreter on its way out.
    terminal = open(sys.stdin.fileno(), "rb", buffering=0, closefd=False)  # noqa: SIM115

    def read() -> None:
        loop.call_soon_threadsafe(line.put_nowait, terminal.readline().decode(sys.stdin.encoding, "replace"))

    threading.Thread(target=read, daemon=True).start()
    if not (typed := await line.get()):
        raise EOFError
    return typed.rstrip("\r\n")
