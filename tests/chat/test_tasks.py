"""The calling agent stands in for the writer and the judge."""

import pytest
from mcp import types
from PIL import Image

import paws
from paws.service import Home
from tests.support.chat import chatting, colour_of
from tests.support.engine import plan
from tests.support.footage import ffmpeg
from tests.support.host import paws as command
from tests.support.host import write_config

THREE = """
Step 1: Each
FOR EACH x IN ["a", "b", "c"], 2 AT A TIME
  Step 1.1: Write
  USE llm.{tool}
  WITH prompt: "About {{x}}"
  {more}
  SAVE AS written
  {check}
  COLLECT written AS all
END
RESULT all: all
"""
AGE = 'WITH schema: {type: "object", properties: {age: {type: "integer"}}, required: ["age"]}'


def three(tool="generate_text", more="", check=""):
    return plan(THREE.format(tool=tool, more=more, check=check), "llm: read-only")


def ids(status):
    """In the order of their rounds."""
    return [each["question_id"] for each in sorted(status["questions"], key=lambda each: each["step"])]


async def test_tasks_come_together_and_each_answer_that_does_not_fit_is_refused_alone(chat):
    status = await chat.run(three("generate_json", AGE))
    a, b, c = ids(status)
    assert {each["kind"] for each in status["questions"]} == {"task"}
    assert sorted(each["details"]["prompt"] for each in status["questions"]) == ["About a", "About b", "About c"]
    assert status["questions"][0]["details"]["schema"]["required"] == ["age"]
    status = await chat.answer(
        status, {a: '```json\n{"age": 1}\n```', b: {"age": "old"}, c: {"decision": "skip"}, "q9": 1}
    )
    assert (sorted(status["refused"]), ids(status)) == ([b, "q9"], [b])
    assert "$.age" in status["refused"][b] and b in status["next"]
    ended = await chat.answer(status, {a: {"age": 1}, b: {"age": 2}})
    assert (ended["results"]["all"], ended["refused"]) == ([{"age": 1}, {"age": 2}], {})


async def test_a_record_with_a_field_named_decision_is_a_value_and_so_is_the_word_skip(chat):
    schema = 'WITH schema: {type: "object", properties: {decision: {type: "string"}}}'
    status = await chat.run(three("generate_json", schema))
    ended = await chat.answer(status, {"1.1": {"decision": "reject"}})
    assert ended["results"]["all"] == [{"decision": "reject"}] * 3
    status = await chat.run(three())
    ended = await chat.answer(status, {"1.1": "skip", ids(status)[1]: 42})
    assert ended["results"]["all"] == ["skip", "42", "skip"]


async def test_a_list_with_one_item_a_question_points_to_answers_and_a_step_needs_no_ids(chat):
    status = await chat.run(three())
    given = {"run_id": status["run_id"], "decision": "answer"}
    refusal = await chat.call("approve", fails=True, **given, question_id=",".join(ids(status)), value=["x", "y", "z"])
    assert "`answers`" in refusal["error"]["message"]
    ended = await chat.wait(await chat.call("approve", **given, question_id="1.1", value="same"))
    assert ended["results"]["all"] == ["same"] * 3


async def test_an_answer_is_checked_retried_with_the_reason_and_reused(chat):
    status = await chat.run(three(check='CHECK written contains "fox"'))
    a, b, c = ids(status)
    status = await chat.answer(status, {a: "a fox", b: "a dog", c: "one fox"})
    (again,) = status["questions"]
    assert (again["kind"], again["step"]) == ("task", "1.1[2]")
    assert "fox" in again["details"]["feedback"]
    ended = await chat.answer(status, {again["question_id"]: "no fox"})
    rerun = await chat.run(from_run=ended["run_id"])
    assert (rerun["state"], rerun["results"]["all"]) == ("succeeded", ["a fox", "no fox", "one fox"])


@pytest.mark.parametrize(
    ("tool", "more", "words"),
    [
        ("generate_text", 'WITH images: ["missing.png"]', "There is no file"),
        ("generate_json", 'WITH schema: {type: "array"}', "must describe an object"),
    ],
)
async def test_a_call_that_the_tool_would_refuse_is_no_task(chat, tool, more, words):
    questions = (await chat.run(three(tool, more)))["questions"]
    assert {each["kind"] for each in questions} == {"escalation"}
    assert words in questions[0]["message"]


async def test_a_no_from_the_agent_runs_the_plans_remedy_with_its_reason(chat):
    logic = """
    Step 1: Write
    USE files.write
    WITH path: "a.txt"
    WITH content: "first"
    SAVE AS note
    CHECK note satisfies "it is polite"
    IF validation fails THEN retry with content: feedback
    Step 2: Read
    USE files.read
    WITH path: note.path
    SAVE AS text
    RESULT text: text
    """
    status = await chat.run(plan(logic, "files: execute"))
    assert (status["questions"][0]["details"]["criterion"], "verdict" in status["next"]) == ("it is polite", True)
    assert list((await chat.answer(status, {"q1": "maybe"}))["refused"]) == ["q1"]
    status = await chat.answer(status, {"q1": {"verdict": False, "reason": "Say please."}})
    assert (await chat.answer(status, {"q2": True}))["results"] == {"text": "Say please."}


async def test_a_task_is_never_a_form():
    async def person(context, params):
        raise AssertionError(params.message)

    async with chatting(elicitation_callback=person) as chat:
        assert len((await chat.run(three()))["questions"]) == 3


def with_pictures(user, count):
    write_config(Home.locate().root, folders={"read": [str(user)]})
    for number in range(count):
        Image.new("RGB", (64, 48), (200, 0, 0)).save(user / f"{number}.png")
    logic = f"""
    Step 1: Each
    FOR EACH x IN {list(range(count))}, 4 AT A TIME
      Step 1.1: Look
      USE llm.generate_text
      WITH prompt: "What is this?"
      WITH images: ["{user.as_posix()}/{{x}}.png"]
    END
    """
    return plan(logic, "llm: read-only")


async def test_no_picture_is_sent_twice_and_unanswered_tasks_wait_behind_new_ones(chat, user):
    status = await chat.run(with_pictures(user, 14))
    first = ids(status)
    assert (len(first), len(chat.pictures), status["open_questions"]) == (12, 12, 14)
    status = await chat.answer(status, {first[0]: "red"})
    assert (len(status["questions"]), len(chat.pictures), set(ids(status)) & set(first)) == (2, 2, set())
    status = await chat.answer(status, dict.fromkeys(ids(status), "red"))
    assert (set(ids(status)), chat.pictures, "view_file" in status["next"]) == (set(first[1:]), [], True)


@pytest.mark.parametrize(("host", "structured"), [("claude-code", False), ("another", True)])
async def test_a_host_that_drops_content_beside_structure_gets_pictures_without_it(user, host, structured):
    async with chatting(client_info=types.Implementation(name=host, version="1")) as chat:
        await chat.run(with_pictures(user, 1))
        assert (len(chat.pictures), chat.result.structured_content is not None) == (1, structured)


async def test_a_prompt_that_no_reply_holds_can_be_read_whole(chat):
    prompt = " ".join(f"word{number}" for number in range(4000))
    logic = "Step 1: Sum up\nUSE llm.generate_text\nWITH prompt: text"
    status = await chat.run(plan(logic, "llm: read-only", "text: required"), inputs={"text": prompt})
    path = status["questions"][0]["details"]["prompt_file"]
    pages = (await chat.call("view_file", path=path))["pages"]
    assert "".join([(await chat.call("view_file", path=path, page=n + 1))["text"] for n in range(pages)]) == prompt


async def test_view_file_shows_a_page_or_a_frame_but_nothing_outside_the_grants(chat, user, tmp_path):
    write_config(Home.locate().root, folders={"read": [str(user)]})
    red, blue = (Image.new("RGB", (80, 60), colour) for colour in ((200, 0, 0), (0, 0, 200)))
    red.save(user / "two.pdf", save_all=True, append_images=[blue])
    red.save(user / "0.png"), blue.save(user / "1.png"), red.save(tmp_path / "private.png")
    ffmpeg("-framerate", "1", "-i", user / "%d.png", "-pix_fmt", "yuv420p", user / "two.mp4")
    for name, at, colour in [
        ("two.pdf", {}, (200, 0, 0)),
        ("two.pdf", {"page": 2}, (0, 0, 200)),
        ("two.mp4", {"seconds": 0.2}, (200, 0, 0)),
        ("two.mp4", {"seconds": 1.5}, (0, 0, 200)),
    ]:
        await chat.call("view_file", path=str(user / name), **at)
        assert [colour_of(picture) for _, picture in chat.pictures] == [colour]
    for path, at, words in [
        (user / "two.pdf", {"page": 3}, "has 2 pages"),
        (user / "two.mp4", {"seconds": 9}, "lasts 2 seconds"),
        (tmp_path / "private.png", {}, "outside"),
        (Home.locate().root / "config.json", {}, "home of PAWS"),
        ("0.png", {}, "not a full path"),
    ]:
        assert words in (await chat.call("view_file", fails=True, path=str(path), **at))["error"]["message"]


async def test_the_command_and_python_take_answers(tmp_path):
    status = await paws.run_workflow(aol=three())
    a, b, c = ids(status.as_json())
    status = await paws.approve(status.run_id, answers={a: "one", b: " "})
    assert list(status.refused) == [b]
    assert '["one", "two", "3"]' in command("approve", status.run_id, "--answers", f'{{"{b}": "two", "{c}": 3}}').stdout
