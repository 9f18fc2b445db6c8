"""The two examples that need a generating service, whole and at full length, against the stand-ins."""

import base64
import io
import json
import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import av
import pypdfium2
import pytest
from PIL import Image, ImageChops, ImageStat

from tests.support.comfyui_stand_in import ComfyUIStandIn, input_of
from tests.support.gemini_stand_in import KEY, GeminiStandIn, parts_of
from tests.support.model_stand_in import ModelStandIn

ROOT = Path(__file__).parents[2]
HARBOUR = ROOT / "examples/harbour/harbour.aol"
BOOK = ROOT / "examples/book_from_prompt/book.aol"
MANUAL = (ROOT / "docs/extensions.md").read_text(encoding="utf-8")
YES = {"reason": "It does.", "verdict": "Yes", "confidence": 0.9}
NO = {"reason": "The scarf is missing.", "verdict": "No", "confidence": 0.9}


@pytest.fixture(autouse=True)
def _key(monkeypatch, _apart_from_the_user):
    monkeypatch.setenv("GEMINI_API_KEY", KEY)


def configure(servers, writer=None, judge=None):
    models = {"writer": writer.settings, "judge": judge.settings} if writer else {"planner": None}
    config = json.dumps({"mcpServers": servers, "models": models})
    Path(os.environ["PAWS_HOME"], "config.json").write_text(config, encoding="utf-8")


def paws(*arguments, ends="succeeded"):
    command = [Path(sysconfig.get_path("scripts"), "paws"), *arguments, "--json"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", stdin=subprocess.DEVNULL, check=False)
    assert done.stdout and json.loads(done.stdout).get("state") == ends, done.stdout + done.stderr[-2000:]
    return json.loads(done.stdout)


def frames_of(video):
    with av.open(video) as container:
        return [frame.to_image() for frame in container.decode(video=0)]


def nearest(picture, candidates):
    """Encoding changes every pixel a little, so a frame is known by which candidate it is closest to."""
    apart = [sum(ImageStat.Stat(ImageChops.difference(picture.convert("RGB"), other)).mean) for other in candidates]
    return apart.index(min(apart))


def test_the_harbour_film_has_100_clips_each_begun_where_the_last_one_ended():
    def seventh_is_black_at_first(request):
        first_try = (parts_of(request, "text"), request["generation_config"]["seed"]) == (["Shot 7"], 7)
        return "black" if first_try else None

    shots = {"items": [f"Shot {number}" for number in range(1, 101)]}
    with (
        GeminiStandIn(seventh_is_black_at_first) as gemini,
        ModelStandIn([shots]) as writer,
        ModelStandIn([YES]) as judge,
    ):
        configure({"gemini": {"env": {"GOOGLE_GEMINI_BASE_URL": gemini.url}}}, writer, judge)
        waiting = paws("run", HARBOUR, ends="waiting")
        assert (waiting["questions"][0]["message"], gemini.requests) == ("Render 100 shots?", [])
        film = paws("approve", waiting["run_id"])["results"]["film"]

    asked = [(*parts_of(request, "text"), request["generation_config"]["seed"]) for request in gemini.requests]
    assert asked.pop(7) == ("Shot 7", 8)
    assert asked == [(f"Shot {number}", number) for number in range(1, 101)]
    assert len(writer.requests) == 1
    assert len(judge.requests) == 100 and all(request.pictures for request in judge.requests)

    starts = [parts_of(request, "image")[0] for request in gemini.requests]
    assert starts.pop(6) == starts[6]
    assert starts[0] == HARBOUR.with_name("harbour.png").read_bytes()
    clips = [job["steps"][0]["content"][0]["data"] for name, job in gemini.jobs.items() if name != "job-7"]
    endings = [frames_of(io.BytesIO(base64.b64decode(clip)))[-1] for clip in clips]
    assert [nearest(Image.open(io.BytesIO(start)), endings) for start in starts[1:]] == list(range(99))

    frames = frames_of(film["path"])
    per_clip = len(frames) // 100
    assert film["duration"] >= 300
    assert [nearest(frame, endings) for frame in frames[per_clip - 1 :: per_clip]] == list(range(100))


def test_the_book_has_23_pages_all_drawn_from_one_character_sheet():
    story = [f"On day {number} the fox walked on." for number in range(1, 24)]
    idea = {"title": "The Last Lantern", "look": "A red fox in a green scarf"}
    objections = [NO]

    def verdict(request):
        return objections.pop() if objections and story[11] in request.text else YES

    def fifth_is_black_at_first(graph):
        return "black" if input_of(graph, "KSampler", "seed") == 500 else "draw"

    with (
        ComfyUIStandIn(fifth_is_black_at_first) as comfy,
        ModelStandIn([idea, {"items": story}]) as writer,
        ModelStandIn(verdict) as judge,
    ):
        configure({"comfyui": {"env": {"COMFYUI_URL": comfy.url}}}, writer, judge)
        results = paws("run", BOOK, "--input", "width=256", "--input", "height=192")["results"]

    pages = comfy.graphs[1:]
    seeds = [input_of(graph, "KSampler", "seed") for graph in pages]
    assert seeds == sorted([*range(100, 2400, 100), 501, 1201])
    assert {comfy.reference_of(graph) for graph in pages} == {Path(results["character"]["path"]).read_bytes()}
    assert [len(request.pictures) for request in judge.requests] == [1] + [2] * 24

    drawn = [Image.open(io.BytesIO(content)) for content in list(comfy.outputs.values())[1:]]
    with pypdfium2.PdfDocument(results["book"]["path"]) as book:
        texts = [" ".join(page.get_textpage().get_text_range().split()) for page in book]
        placed = [
            next(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])).get_bitmap().to_pil().copy() for page in book
        ]
    assert idea["title"] in texts[0]
    assert all(words in text for words, text in zip(story, texts[1:], strict=True))
    kept = [seed for seed in seeds if seed not in (500, 1200)]
    assert [seeds[nearest(picture.resize(drawn[0].size), drawn)] for picture in placed[1:]] == kept


TOTALS = """\
PROVIDER
  data: execute
USER INPUTS
  resource orders: required
WORKFLOW LOGIC
  Step 1: Read the orders
    USE data.parse_csv
    WITH path: orders
    SAVE AS rows
  Step 2: Group them by customer
    USE data.group
    WITH items: rows, by: "customer"
    SAVE AS customers
  Step 3: Add up each customer's orders
    FOR EACH customer IN customers
      Step 3.1: Add
        USE data.sum
        WITH items: customer.items, field: "amount"
        SAVE AS total
      COLLECT {customer: customer.key, total: total} AS totals
    END
  Step 4: Save the totals
    USE data.write_csv
    WITH path: "totals.csv", items: totals
    SAVE AS report
  RESULT report: report
"""


def test_a_plan_adds_up_orders_as_a_spreadsheet_saved_them(tmp_path):
    (tmp_path / "totals.aol").write_text(TOTALS, encoding="utf-8")
    (tmp_path / "orders.csv").write_text("customer;amount\nZoë;0,10\n=Bo;1.200,00\nZoë;0,20\n", encoding="cp1252")
    report = paws("run", tmp_path / "totals.aol", "--input", f"orders={tmp_path / 'orders.csv'}")["results"]["report"]
    assert Path(report["path"]).read_text(encoding="utf-8-sig") == "customer,total\nZoë,0.3\n'=Bo,1200\n"


def test_the_manuals_extension_serves_a_plan(tmp_path):
    (tmp_path / "shout.py").write_text(re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1], encoding="utf-8")
    (tmp_path / "note.txt").write_text("zoë", encoding="utf-8")
    (tmp_path / "loud.aol").write_text(
        'PROVIDER\nshout: execute\nUSER INPUTS\nresource note: "note.txt"\nWORKFLOW LOGIC\n'
        "Step 1: Shout\nUSE shout.shout\nWITH path: note\nSAVE AS loud\nRESULT loud: loud\n",
        encoding="utf-8",
    )
    configure({"shout": {"command": sys.executable, "args": [str(tmp_path / "shout.py")]}})
    loud = paws("run", tmp_path / "loud.aol")["results"]["loud"]
    assert Path(loud["path"]).read_text(encoding="utf-8") == "ZOË"
