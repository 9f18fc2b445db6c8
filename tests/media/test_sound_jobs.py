"""A short form of each shipped plan for video and sound, called by name as a host would."""

import re
from pathlib import Path

import av
import docx
import pytest
from PIL import Image

from paws.planner.shipped import offer
from paws_extensions.ffmpeg.subtitle_files import read_cues
from tests.support import footage
from tests.support.footage import frames, lufs, strongest_colour
from tests.support.jobs import finished, results_of
from tests.support.voice import likeness, require_voice, require_whisper

SECOND_VOICE = "en_US-john-medium"


def subtitles_in(record):
    return read_cues(Path(record["path"]))


def notes(folder, *paragraphs):
    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    document.save(folder / "notes.docx")
    return [str(folder / "notes.docx")]


def is_captioned(pixels):
    return bool((pixels[len(pixels) // 2 :].min(axis=2) > 150).any())


@pytest.fixture
def deck(folder):
    require_voice()
    red, blue = (Image.new("RGB", (320, 180), colour) for colour in ("red", "blue"))
    red.save(folder / "deck.pdf", save_all=True, append_images=[blue])
    return str(folder / "deck.pdf")


async def test_a_deck_and_its_notes_become_a_wide_and_a_vertical_explainer(host, folder, deck):
    given = {"deck": deck, "notes": notes(folder, "Red comes first.", "Then blue."), "draft": True}

    results = await results_of(host, "explainer", save_to=str(folder), **given)

    cues = read_cues(folder / "explainer.srt")
    assert [cue.text for cue in cues] == ["Red comes first.", "Then blue."]
    assert [(video["width"], video["height"]) for video in results["videos"]] == [(960, 540), (540, 960)]
    for video in results["videos"]:
        shown = frames({"path": str(folder / video["name"])})
        spoken = [next(pixels for time, pixels in shown if time > cue.start + 0.2) for cue in cues]
        assert [(strongest_colour(pixels), is_captioned(pixels)) for pixels in spoken] == [("red", 1), ("blue", 1)]


async def test_notes_that_do_not_follow_the_slides_are_matched_to_them_by_the_hosts_model(host, folder, deck):
    def answer(task):
        assert "Slide 2: Only blue." in task["prompt"] and len(task["pictures"]) == 2
        return {"items": ["", "Only blue."]}

    given = {"deck": deck, "notes": notes(folder, "Be brief.", "Slide 2: Only blue."), "draft": True}
    results = await results_of(host, "explainer", answer, shapes=["1:1"], **given)

    assert [(cue.text, cue.start) for cue in subtitles_in(results["subtitles"])] == [("Only blue.", 5.5)]
    assert "16:9" in (await finished(host, "explainer", shapes=["wide"], **given))["error"]["message"]


async def test_a_talk_loses_its_silences_and_gives_subtitles_and_a_vertical_clip(host, speech, folder):
    require_voice()
    require_whisper()
    lines = ["Good evening and welcome to the garden.", "Always water in the morning."]
    said = await speech("say", text=" ".join(lines), pause=4, margin=2)
    turn = said["cues"][1]["start"] - 2
    picture = f"color=red:s=320x180:r=10:d={said['duration']},drawbox=c=blue:t=fill:enable='gte(t,{turn})'"
    footage.ffmpeg("-f", "lavfi", "-i", picture, "-i", f"file:{said['path']}", f"file:{folder}/talk.mov")

    def answer(task):
        line = int(re.search(r"(\d+)\. \[.*dawn", task["prompt"])[1])
        return {"first_line": line, "last_line": line}

    given = {"recording": str(folder / "talk.mov"), "clip_about": "watering", "corrections": {"morning": "dawn"}}
    results = await results_of(host, "recorded_talk", answer, **given)

    cues, clip = subtitles_in(results["subtitles"]), frames(results["clip"])
    assert results["seconds_cut"] == pytest.approx(7.4, abs=0.6)
    assert likeness(" ".join(cue.text for cue in cues), " ".join(lines).replace("morning", "dawn")) > 0.85
    first_blue = next(time for time, pixels in frames(results["talk"]) if strongest_colour(pixels) == "blue")
    assert cues[-1].start == pytest.approx(first_blue + 0.2, abs=0.15)
    assert {strongest_colour(pixels) for _, pixels in clip} == {"blue"}
    assert clip[5][1].shape == (1920, 1080, 3) and is_captioned(clip[5][1])


async def test_an_article_becomes_a_tagged_podcast_in_two_voices_as_loud_as_its_jingle(host, folder):
    require_voice()
    require_voice(SECOND_VOICE)
    (folder / "article.md").write_text("# Bees\n\nBees dance.", encoding="utf-8")
    jingle = footage.sound(folder / "jingle.mp3", "aevalsrc='0.9*sin(3000*t)':d=1")
    turns = [{"host": 1, "text": "Did you know that bees dance?"}, {"host": 2, "text": "I had no idea that they did."}]

    def answer(task):
        assert "Bees dance." in task["prompt"]
        return {"title": "Dancing bees", "summary": "They dance.", "turns": turns}

    given = {"article": str(folder / "article.md"), "jingle": [jingle], "show": "Hive"}
    results = await results_of(host, "podcast", answer, **given)

    episode, cues = results["episode"], subtitles_in(results["transcript"])
    with av.open(episode["path"]) as container:
        assert [container.metadata[tag] for tag in ("title", "album", "artist")] == ["Dancing bees", "Hive", "Hive"]
    assert [cue.text for cue in cues] == [turn["text"] for turn in turns]
    parts = [(0, 1), *((cue.start, cue.end - cue.start) for cue in cues), (episode["duration"] - 1.05, 1)]
    assert [lufs(episode, *part) for part in parts] == pytest.approx([-16] * 4, abs=1.2)


@pytest.mark.parametrize(
    ("asked", "job"),
    [
        ("Turn my PDF deck and Word notes into a narrated video, wide and vertical", "explainer"),
        ("Transcribe my talk, cut the silences and add subtitles", "recorded_talk"),
        ("Make a podcast of this article, with my jingle", "podcast"),
    ],
)
def test_the_brief_offers_the_job_that_fits(asked, job):
    assert offer(asked).splitlines()[2].startswith(f"- `{job}(")
