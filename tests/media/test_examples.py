"""The example plans, shortened, through the whole engine and the real extensions."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pypdfium2
import pytest
from PIL import Image

import paws
from tests.support.comfyui_stand_in import ComfyUIStandIn, input_of
from tests.support.voice import likeness, require_voice, require_whisper

EXAMPLES = Path(__file__).parents[2] / "examples"
STORY = json.loads((EXAMPLES / "book" / "story.json").read_text(encoding="utf-8"))

REDRAW = """
PROVIDER
  comfyui: execute
  book: execute
USER INPUTS
WORKFLOW LOGIC
  Step 1: Draw
    USE comfyui.generate_image
    WITH prompt: "A fox", seed: 7, width: 256, height: 256
    SAVE AS picture
    CHECK picture is not blank
    IF validation fails THEN retry with seed+1
  Step 2: Bind
    USE book.make_pdf
    WITH title: "Fox", pages: [{image: picture, text: "Hello"}]
    SAVE AS pdf
  RESULT pdf: pdf
"""


async def results_of(plan, **inputs):
    status = await paws.run_workflow(plan, inputs=inputs)
    assert status.state == "succeeded", status.error or status.questions
    return status.results


def retold(example, folder, *lines):
    """The example's story, cut down to one page for each line."""
    story = json.loads((EXAMPLES / example / "story.json").read_text(encoding="utf-8"))
    story["pages"] = [{**page, "text": line} for page, line in zip(story["pages"], lines, strict=False)]
    (folder / "short.json").write_text(json.dumps(story), encoding="utf-8")
    return str(folder / "short.json")


def texts(pdf):
    with pypdfium2.PdfDocument(pdf["path"]) as document:
        return [" ".join(page.get_textpage().get_text_range().split()) for page in document]


async def test_the_book_holds_its_story():
    results = await results_of(EXAMPLES / "book" / "book.aol", length=2)
    assert texts(results["pdf"])[1:] == [f"{page['text']} {n}" for n, page in enumerate(STORY["pages"][:2], 1)]
    assert results["epub"]["pages"] == 2


async def test_all_23_scenes_draw_juniper(image, folder):
    parts = [(EXAMPLES / "book" / name).read_text(encoding="utf-8") for name in ("characters.svg", "scenery.svg")]
    assert all("#juniper" in page["scene"] for page in STORY["pages"]) and len(STORY["pages"]) == 23
    scenes = "".join(f"<svg y='{900 * n}' height='900'>{page['scene']}</svg>" for n, page in enumerate(STORY["pages"]))
    strip = await image("render_svg", svg=f"<svg viewBox='0 0 1600 {900 * 23}'>{scenes}</svg>", parts=parts, width=160)
    with Image.open(strip["path"]) as picture:
        pages = np.asarray(picture.convert("RGB"), int).reshape(23, -1, 3)
    is_fur = np.abs(pages - (240, 125, 60)).max(axis=2) < 30
    assert is_fur.sum(axis=1).min() > 20


@pytest.mark.parametrize("name", ["story.json", "characters.svg", "scenery.svg"])
def test_the_film_and_the_book_tell_the_same_story(name):
    # Each has its own copy, because a plan must ask before it reads outside its folder.
    assert (EXAMPLES / "film" / name).read_bytes() == (EXAMPLES / "book" / name).read_bytes()


async def test_the_film_is_720p_and_joined_without_encoding_again(tmp_path):
    require_voice()
    short = retold("film", tmp_path, "A small fox lived in the roots of an old oak tree.")
    film = (await results_of(EXAMPLES / "film" / "film.aol", manuscript=short, scenes=1, shortest=7))["film"]
    assert (film["width"], film["height"], film["reencoded"]) == (1280, 720, False)


async def test_a_draft_of_the_film_is_small_and_its_narration_says_what_the_story_does(speech, folder):
    require_voice()
    require_whisper()
    film = (await results_of(EXAMPLES / "film" / "film.aol", scenes=2, shortest=20, draft=True))["film"]
    heard = await speech("transcribe", file=shutil.copy(film["path"], folder))
    assert (film["width"], film["height"]) == (640, 360)
    assert likeness(heard["text"], " ".join(page["text"] for page in STORY["pages"][:2])) > 0.9


async def test_the_demo_gives_a_film_and_a_book(tmp_path):
    require_voice()
    results = await results_of(EXAMPLES / "demo" / "demo.aol", manuscript=retold("demo", tmp_path, "A star.", "Home."))
    assert texts(results["book"]) == ["Juniper’s Star", "A star. 1", "Home. 2"]
    assert results["film"]["name"] == "juniper.mp4" and results["film"]["duration"] > 3


async def test_a_black_picture_is_caught_and_redrawn_with_the_next_seed(tmp_path):
    (tmp_path / "redraw.aol").write_text(REDRAW, encoding="utf-8")
    with ComfyUIStandIn(["black", "draw"]) as comfyui:
        config = {"mcpServers": {"comfyui": {"env": {"COMFYUI_URL": comfyui.url}}}}
        (Path(os.environ["PAWS_HOME"]) / "config.json").write_text(json.dumps(config), encoding="utf-8")
        results = await results_of(tmp_path / "redraw.aol")
    assert [input_of(graph, "KSampler", "seed") for graph in comfyui.graphs] == [7, 8]
    with pypdfium2.PdfDocument(results["pdf"]["path"]) as document:
        (bound,) = document[1].get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
        assert bound.get_bitmap().to_numpy().mean() > 30
