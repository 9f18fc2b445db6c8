"""A status as a host's model gets it: a page of its questions, with their pictures labelled and sent only once."""

import asyncio
import json
from contextlib import suppress
from pathlib import Path

from paws.service.advice import is_for_the_model, with_example
from paws.service.core import Service
from paws.service.pictures import Picture, draw, pictures_named, places_for, result_pictures
from paws.service.truncation import MOST_CHARACTERS
from paws.state.workspace import engine_folder, write_file
from paws_common.text import truncate
from paws_schemas.errors import PawsError
from paws_schemas.replies import Question, RunStatus

MOST_PICTURES = 12  # Claude Code takes 25,000 tokens a reply
MOST_PICTURE_BYTES = 650_000  # Claude Desktop takes 1 MB a reply, in base64
MOST_TO_CHOOSE_FROM = 4  # of a question that only shows pictures; one that asks about them shows up to a page
QUESTION_SIDE = 768
WATCHING_SIDE = 320
DRAWING_SECONDS = 15
ROOM_FOR_ADVICE = 1500
LONGEST_PROMPT = 12_000


async def present(
    service: Service, status: RunStatus, *, watching: bool = False, remember: bool = True
) -> tuple[RunStatus, list[Picture]]:
    """A caller that is only `watching` gets every question, with small pictures that do not count as shown.

    Without `remember`, asking again gives the same.
    """
    if not status.questions:
        service.shown.pop(status.run_id, None)
        return status, await result_pictures(service, status)
    shown = set() if watching or not remember else service.shown.setdefault(status.run_id, set())
    shown &= {each.question_id for each in status.questions}
    status = status.model_copy(update={"questions": [_within_a_reply(status, each) for each in status.questions]})
    due = _page(status, [each for each in status.questions if each.question_id not in shown])
    pictures, drawn, notes = await _draw_page(service, status, due, WATCHING_SIDE if watching else QUESTION_SIDE)
    if watching:
        return status, pictures
    shown |= {each.question_id for each in drawn}
    tasks = [each for each in status.questions if is_for_the_model(each)]
    # With nothing new to show, the unanswered ones are listed again, so that a status can always be acted on.
    page = [each for each in drawn if each in tasks] or _page(status, tasks)
    status.questions = [each for each in status.questions if each in page or each not in tasks]
    if any(each not in drawn and pictures_named(each.details) for each in page):
        notes.append("Their pictures were sent before; view_file shows one again.")
    if page and (later := status.open_questions - len(status.questions)):
        notes.append(f"{later} more are open: the reply to approve brings the next ones.")
    notes += [_how_to_read(each) for each in page if "prompt_file" in each.details]
    status.next = " ".join([with_example(status.next, page[0]) if page else status.next, *notes])
    return status, pictures


def _page(status: RunStatus, questions: list[Question]) -> list[Question]:
    """As many as fit a reply whole, and at least one."""
    others = [each for each in status.questions if not is_for_the_model(each)]
    room = MOST_CHARACTERS - ROOM_FOR_ADVICE - _size(status.model_copy(update={"questions": others[:3]}))
    page: list[Question] = []
    for each in questions:
        room -= _size(each) if is_for_the_model(each) else 0
        if room < 0 and any(map(is_for_the_model, page)):
            break
        page.append(each)
    return page


async def _draw_page(
    service: Service, status: RunStatus, questions: list[Question], side: int
) -> tuple[list[Picture], list[Question], list[str]]:
    """The pictures, the questions that there was room and time for, and notes on what is missing."""
    pictures: list[Picture] = []
    deadline, notes = asyncio.get_running_loop().time() + DRAWING_SECONDS, list[str]()
    places = None
    for index, question in enumerate(questions):
        if not (paths := pictures_named(question.details)):
            continue
        most = MOST_PICTURES if is_for_the_model(question) else MOST_TO_CHOOSE_FROM
        own: list[Picture] = []
        with suppress(PawsError, TimeoutError):
            places = places or await places_for(service, status.run_id)
            async with asyncio.timeout_at(deadline):
                own = await asyncio.to_thread(draw, places, paths, most, side, question.question_id)
        late = asyncio.get_running_loop().time() >= deadline
        if index and (late or not _fits([*pictures, *own])):
            return pictures, questions[:index], notes
        while not _fits(own):
            own.pop()
        pictures += own
        if is_for_the_model(question) and (missing := set(paths) - {each.path for each in own}):
            notes.append(f"{len(missing)} of the pictures of {question.question_id} are not attached: use view_file.")
    return pictures, questions, notes


def _fits(pictures: list[Picture]) -> bool:
    return len(pictures) <= MOST_PICTURES and sum(len(each.jpeg) for each in pictures) <= MOST_PICTURE_BYTES


def _within_a_reply(status: RunStatus, question: Question) -> Question:
    """A task whose prompt no reply can hold, with all of that prompt in a file."""
    prompt = question.details.get("prompt") if question.kind == "task" else None
    if not prompt or len(json.dumps(prompt)) <= LONGEST_PROMPT:
        return question
    with suppress(OSError):
        path = engine_folder(Path(status.workspace)) / f"prompt-{question.question_id}.txt"
        write_file(path, prompt.encode(errors="replace"), durable=False)
        details = {"prompt": truncate(prompt, 500, "… (the rest is in prompt_file)"), "prompt_file": str(path)}
        return question.model_copy(update={"details": question.details | details})
    return question


def _how_to_read(question: Question) -> str:
    return f"First read every page of the prompt_file of {question.question_id} with view_file."


def _size(reply: Question | RunStatus) -> int:
    return len(json.dumps(reply.as_json()))
