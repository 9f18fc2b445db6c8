"""Two whole jobs, by a client that has only the MCP tools and no key."""

import re
from itertools import product

import pypdfium2
from PIL import Image

from paws.service.granting import grant_folder
from tests.support.chat import colour_of
from tests.support.engine import plan

COLOURS = list(product((0, 100, 200), repeat=3))[:24]

SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 8 6"><path d="M0 0h8v6h-8z" fill="rgb{}"/></svg>'

ALBUM = """
Step 1: Find the photos
USE files.list
WITH path: photos.path
SAVE AS found
Step 2: Caption each
FOR EACH photo IN found, 8 AT A TIME
  Step 2.1: Write a caption
  USE llm.generate_text
  WITH prompt: "Write a caption for this photo."
  WITH images: [photo.path]
  SAVE AS caption
  COLLECT {image: photo.path, text: caption} AS pages
END
Step 3: Bind the book
USE book.make_pdf
WITH title: "Our holiday"
WITH pages: pages
WITH output: "{folder}/holiday.pdf"
SAVE AS book
CHECK book is a pdf file
RESULT book: book
"""

STORY = """
Step 1: Write the story
USE llm.generate_list
WITH prompt: "Write ten pages about {prompt}"
WITH count: 10
SAVE AS story
Step 2: Make each page
FOR EACH words IN story.items, 5 AT A TIME
  Step 2.1: Draw it until it is right
  REPEAT UP TO 3 TIMES
    CARRY advice STARTING WITH "", THEN verdict.advice
    Step 2.1.1: Draw
    USE llm.generate_text
    WITH prompt: "Draw as SVG: {words} {advice}"
    SAVE AS svg
    Step 2.1.2: Render
    USE image.render_svg
    WITH svg: svg
    SAVE AS picture
    Step 2.1.3: Judge
    USE llm.generate_json
    WITH prompt: "Does this show: {words}"
    WITH images: [picture.path]
    WITH schema: {type: "object", properties: {good: {type: "boolean"}, advice: {type: "string"}}}
    SAVE AS verdict
    UNTIL verdict.good
  END
  COLLECT {image: picture.path, text: words} AS pages
END
Step 3: Bind the book
USE book.make_pdf
WITH title: "The fox"
WITH pages: pages
WITH output: "~/PAWS/fox.pdf"
SAVE AS book
RESULT book: book
"""


def pages_of(path):
    document = pypdfium2.PdfDocument(path)
    pages = [(page.get_textpage().get_text_range(), page.render(scale=0.2).to_pil()) for page in document]
    document.close()
    return pages[1:]


async def test_24_photos_become_a_captioned_book_in_ten_calls_and_one_yes_and_a_redo_shows_its_page(chat, user):
    (photos := user / "Pictures" / "Holiday").mkdir(parents=True)
    for number, colour in enumerate(COLOURS, 1):
        Image.new("RGB", (1200, 900), colour).save(photos / f"IMG_{number}.jpg")
    asked = await chat.call("plan_workflow", prompt="Make a captioned book of these.", resources=[str(photos)])
    assert "comes to you as a task" in asked["brief"]
    inputs = 'resource photos: required\nfolder: "~/Books"'
    aol = plan(ALBUM, "files: read-only\nllm: read-only\nbook: execute", inputs)
    ready = await chat.call("plan_workflow", plan_id=asked["plan_id"], aol=aol)
    assert [each["code"] for each in ready["diagnostics"]] == ["needs_caller"]
    status = await chat.person_says(await chat.run(plan_id=ready["plan_id"]))
    seen = []
    while status["questions"]:
        looks = {re.match(r"Question (q\d+): IMG_\d+.jpg", label)[1]: picture for label, picture in chat.pictures}
        assert list(looks) == [each["question_id"] for each in status["questions"]]
        assert {picture.size for picture in looks.values()} == {(768, 576)}
        seen += looks
        status = await chat.answer(status, {name: f"Colour {colour_of(picture)}" for name, picture in looks.items()})
    assert (status["state"], chat.yeses, len(seen), len(set(seen))) == ("succeeded", 1, 24, 24)
    assert chat.calls <= 10 and chat.text_bytes < 50_000 and chat.picture_bytes < 500_000
    pages = pages_of(user / "Books" / "holiday.pdf")
    assert [f"Colour {colour}" in text for colour, (text, _) in zip(COLOURS, pages, strict=True)] == [True] * 24

    again = await chat.person_says(await chat.run(from_run=status["run_id"], redo=["2.1[7]"]))
    (task,) = again["questions"]
    assert (await chat.answer(again, {task["question_id"]: "A better caption"}))["state"] == "succeeded"
    assert [(label.split()[0], label.split()[-1]) for label, _ in chat.pictures] == [("Changed:", "8")]


async def test_a_book_is_written_drawn_judged_and_mended_inside_one_run(chat, user):
    grant_folder(chat.service.home, user / "PAWS", write=True)
    green, red = (0, 200, 0), (200, 0, 0)

    def answer(task):
        prompt = task["details"]["prompt"]
        if prompt.startswith("Write"):
            return [f"Page number {number}." for number in range(1, 11)]
        if prompt.startswith("Draw"):
            colour = red if "number 4." in prompt and "Make it green" not in prompt else green
            return SVG.format(colour)
        (picture,) = (picture for label, picture in chat.pictures if f" {task['question_id']}:" in label)
        return {"good": colour_of(picture) == green, "advice": "Make it green."}

    aol = plan(STORY, "llm: read-only\nimage: execute\nbook: execute", "prompt: required")
    status, asked = await chat.run(aol, inputs={"prompt": "a fox"}), []
    run_id = status["run_id"]
    while status["questions"]:
        asked += [each["step"] for each in status["questions"]]
        status = await chat.answer(status, {each["question_id"]: answer(each) for each in status["questions"]})
    assert (status["state"], status["run_id"], chat.yeses) == ("succeeded", run_id, 0)
    assert (len(asked), asked[-2:]) == (1 + 20 + 2, ["2.1.1[4][2]", "2.1.3[4][2]"])
    assert chat.calls <= 10 and chat.text_bytes < 50_000 and chat.picture_bytes < 500_000
    pages = pages_of(user / "PAWS" / "fox.pdf")
    assert [(f"Page number {n}." in text, colour_of(page)) for n, (text, page) in enumerate(pages, 1)] == [
        (True, green)
    ] * 10
