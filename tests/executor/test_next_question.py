"""`next` names only a question that its reply lists."""

import re

from paws.service.presenting import present
from paws.service.truncation import truncate_reply
from paws_schemas.replies import Question
from tests.support.engine import plan


async def waiting_with(engine, questions, advice):
    status = await engine.run(plan('Step 1: Ask\nAPPROVE "Go?"'))
    return status.model_copy(update={"questions": questions, "open_questions": len(questions), "next": advice})


def question(number, kind, **more):
    return Question(question_id=f"q{number}", kind=kind, step="1", options=["answer"], **{"message": "Go?", **more})


async def test_a_later_page_of_tasks_has_an_example_from_that_page(engine):
    tasks = [question(number, "task", details={"prompt": "word " * 1500}) for number in range(1, 6)]
    status = await waiting_with(engine, tasks, 'approve with answers={"q1": …, …}.')
    await present(engine.service, status)
    second, _ = await present(engine.service, status)
    assert re.findall(r"q\d+", second.next) == [second.questions[0].question_id] != ["q1"]


async def test_the_question_that_is_named_outlasts_the_cut(engine):
    questions = [question(number, "approval", message="word " * 300) for number in range(1, 41)]
    reply = truncate_reply(await waiting_with(engine, questions, "Show the user question q40."), engine.service.home)
    listed = [each["question_id"] for each in reply["questions"]]
    assert "q40" in listed
    assert len(listed) < 40
