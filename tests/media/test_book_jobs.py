"""A short form of each shipped plan that makes a book, called by name as a host would."""

import json
import subprocess
from pathlib import Path

import docx
import pypdfium2
import pytest
from PIL import Image

from paws.planner.shipped import offer
from paws.service import Home
from paws_common.media.measures import measure
from paws_common.media.pictures import learn_heif
from paws_common.media.views import views
from tests.support.host import PROGRAMS
from tests.support.jobs import finished, results_of
from tests.support.serving import call

STORY = {
    "title": "Red Dot",
    "blurb": "A dot.",
    "cover": "The cover scene",
    "pages": [
        {"text": "Dot set out.", "scene": "The first scene"},
        {"text": "Dot came home.", "scene": "The last scene"},
    ],
    "characters": "<svg><g id='dot'><circle r='150' fill='red'></g></svg>",
    "guide": "dot: a red dot",
}


def pages_of(path):
    return list(pypdfium2.PdfDocument(path))


def texts_of(path):
    return [" ".join(page.get_textpage().get_text_range().split()) for page in pages_of(path)]


def strongest(picture):
    """Of red, green and blue, a little above the middle."""
    pixel = picture.convert("RGB").getpixel((picture.width // 2, picture.height * 2 // 5))
    return "rgb"[pixel.index(max(pixel))]


async def test_a_picture_book_is_written_drawn_judged_and_mended_by_the_hosts_model(host, folder):
    def answer(task):
        prompt = task["prompt"]
        if prompt.startswith("Write"):
            return STORY
        if prompt.startswith("Mend"):
            return STORY["characters"].replace("></g>", "/></g>")
        if prompt.startswith("Draw"):
            misspelt = "first scene" in prompt and "Defined: dot" not in prompt
            sky = "blue" if "Make it night" in prompt else "lime"
            shapes = f"<rect width='1600' height='900' fill='{sky}'/><use href='#{'dog' if misspelt else 'dot'}'/>"
            return f"<svg viewBox='0 0 1600 900'>{shapes}</svg>"
        too_bright = "last scene" in prompt and strongest(Image.open(task["pictures"][0])) == "g"
        return {"fault": "Make it night" if too_bright else ""}

    results = await results_of(host, "picture_book", answer, prompt="A dot", pages=2, save_to=str(folder))

    assert texts_of(folder / "red-dot.pdf") == ["Red Dot", "Dot set out. 1", "Dot came home. 2"]
    assert [strongest(page.render().to_pil()) for page in pages_of(folder / "red-dot.pdf")] == ["g", "g", "b"]
    assert (results["book"]["warnings"], measure(folder / "red-dot.epub").format) == ([], "epub")


async def test_photos_become_a_slideshow_and_a_book_in_the_order_taken(host, folder):
    learn_heif()
    shots = [
        ("a.jpg", "blue", "2026:08:04 09:00:00"),
        ("b.HEIC", "red", "2026:08:03 23:00:00"),
        ("0.png", "lime", None),
    ]
    for name, colour, taken in shots:
        exif = Image.Exif()
        if taken:
            exif.get_ifd(0x8769)[0x9003] = taken
        Image.new("RGB", (320, 240), colour).save(folder / name, exif=exif.tobytes())
    (folder / "b.AAE").write_text("<plist/>")

    results = await results_of(host, "holiday_photos", photos=str(folder), title="Sea", seconds=1)

    assert results["order"] == ["b.HEIC", "a.jpg", "0.png"]
    assert (results["undated_and_put_last"], results["left_out"]) == (["0.png"], ["b.AAE"])
    assert texts_of(results["book"]["path"]) == ["Sea", "Monday 3 August 2026 1", "Tuesday 4 August 2026 2", "3"]
    assert [strongest(page.render().to_pil()) for page in pages_of(results["book"]["path"])] == ["r", "r", "b", "g"]
    film = Path(results["slideshow"]["path"])
    assert [strongest(view.picture) for view in views(film, measure(film), count=3, side=64)] == ["r", "b", "g"]


async def test_a_book_for_print_pairs_a_story_with_its_pictures_or_says_that_it_cannot(host, folder):
    (folder / "art").mkdir()
    for name, colour in {"page 10.png": "blue", "page 9.png": "red", "Cover.png": "lime"}.items():
        Image.new("RGB", (600, 600), colour).save(folder / "art" / name)
    story = docx.Document()
    story.add_heading("Tide", 0)
    story.add_paragraph("It came in.")
    story.add_paragraph("It went ").add_run("out.").italic = True
    story.save(folder / "story.docx")
    given = {"title": "Tide", "pictures": str(folder / "art")}

    results = await results_of(host, "print_book", story=[str(folder / "story.docx")], **given)
    uneven = await finished(host, "print_book", texts=["Only one."], **given)

    pages, (cover,) = pages_of(results["interior"]), pages_of(results["cover"])
    assert texts_of(results["interior"]) == ["Tide", "It came in. 2", "It went out. 3", ""]
    assert [strongest(page.render().to_pil()) for page in pages[1:3]] == ["r", "b"]
    assert pages[0].get_trimbox(fallback_ok=False) == (9, 9, 621, 621)
    assert cover.render().to_pil().convert("RGB").getpixel((900, 100))[1] > 240
    assert [warning.partition(" prints")[0] for warning in results["warnings"]] == [
        *("Page 1: page 9.png", "Page 2: page 10.png", "Cover: Cover.png")
    ]
    assert uneven["state"] == "failed" and "2 pictures but 1 texts" in uneven["error"]["message"]


@pytest.mark.parametrize(
    ("request_", "job"),
    [
        ("Make a picture book about a fox for my daughter", "picture_book"),
        ("Put my holiday photos in order as a slideshow and an album", "holiday_photos"),
        ("Get my book ready for printing at 8.5 by 8.5 with bleed", "print_book"),
    ],
)
async def test_the_brief_offers_the_job_that_fits(host, request_, job):
    assert offer(request_).splitlines()[2].startswith(f"- `{job}(")
    assert offer(request_) in (await call(host, "plan_workflow", prompt=request_))["brief"]
    assert offer("Book a table and total these invoices") == ""


async def test_a_plan_can_run_a_job_and_a_users_own_takes_its_place(host):
    own = 'PROVIDER\nUSER INPUTS\nWORKFLOW LOGIC\nFINISH\nRESULT whose: "mine"'
    runs_one = (
        "PROVIDER\nfiles: execute\ndocuments: read-only\nbook: execute\nUSER INPUTS\nresource art: required\n"
        'WORKFLOW LOGIC\nStep 1: Print\nRUN "print_book.aol"\nWITH title: "T", pictures: art'
    )
    assert (await call(host, "plan_workflow", aol=runs_one))["status"] == "ready"

    Home.locate().workflows.mkdir(exist_ok=True)
    (Home.locate().workflows / "print_book.aol").write_text(own, encoding="utf-8")
    listed, ran = (
        subprocess.check_output([PROGRAMS / "paws", *words], text=True)
        for words in (["workflows"], ["run", "print_book", "--json"])
    )

    kinds = dict(line.split()[:2] for line in listed.splitlines())
    assert (kinds["print_book"], kinds["picture_book"]) == ("saved", "ready-made")
    assert json.loads(ran)["results"] == {"whose": "mine"}
