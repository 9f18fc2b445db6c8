from types import SimpleNamespace

import pytest
from anyio.lowlevel import checkpoint

from paws_extensions.ffmpeg.silence import RATE, TICK, Hearing
from paws_extensions.speech.transcription import transcribe
from paws_extensions.speech.whisper import Phrase
from tests.support import footage
from tests.support.voice import likeness, require_voice, require_whisper

LINES = ["Good evening, and welcome to the garden.", "The ticket costs $49.95.", "Thank you all for coming."]


@pytest.fixture(autouse=True)
def models():
    require_voice()
    require_whisper()


async def test_a_faint_talk_with_long_pauses_is_transcribed_with_its_times(speech, folder):
    said = await speech("say", text=" ".join(LINES), pause=10, margin=6)
    picture = ["-f", "lavfi", "-i", "color=s=32x32:r=1", "-shortest"]
    footage.ffmpeg("-i", f"file:{said['path']}", *picture, "-af", "volume=0.05", f"file:{folder}/talk.mp4")

    heard = await speech("transcribe", file="talk.mp4")

    assert heard["language"] == "en" and likeness(heard["text"], " ".join(LINES)) > 0.85
    for cue in said["cues"]:
        ends = cue["end"] - (10 if cue != said["cues"][-1] else 0)
        meanwhile = [own for own in heard["cues"] if cue["start"] - 0.3 < own["start"] and own["end"] < ends + 0.6]
        assert likeness(" ".join(own["text"] for own in meanwhile), cue["text"]) > 0.7


async def test_no_words_are_invented_for_a_recording_without_speech(speech, folder):
    for name, source in (("silence.wav", "anullsrc=d=40"), ("hiss.wav", "anoisesrc=d=5:c=pink:seed=1")):
        assert "No speech" in await speech.refusal("transcribe", file=footage.sound(folder / name, source))


async def test_what_cannot_be_transcribed_is_named(speech, folder):
    tone = footage.sound(folder / "a.wav", "sine=d=1")
    assert "no sound" in await speech.refusal("transcribe", file=footage.video(folder / "mute.mp4"))
    assert "does not know 'Elvish'" in await speech.refusal("transcribe", file=tone, language="Elvish")
    assert "tiny, base, small" in await speech.refusal("transcribe", file=tone, model="huge")


async def test_a_sentence_that_whisper_breaks_off_is_heard_again_from_its_start(tmp_path):
    """The model is a stand-in here, giving answers like those that the real one gave for a talk."""
    spans = [(1, 12), (13, 15), (15.5, 18.5), (21.5, 22), (22.5, 24)]
    levels = [-20 if any(start <= tick * TICK < end for start, end in spans) else -90 for tick in range(1250)]
    (tmp_path / "talk.pcm").write_bytes(bytes(2 * 25 * RATE))
    answers = [
        [Phrase(" Welcome.", 0, 11.2), Phrase(" Put it in the fridge. A slow", 12, 15.4), Phrase("", 15.4, None)],
        [Phrase(" Put it in the fridge. A slow rise gives it flavour.", 0, 8.5), Phrase(" Then bake it.", 8.5, 11)],
    ]
    whisper = SimpleNamespace(hear=lambda *given: (answers.pop(0), "en"))

    cues, _ = await transcribe(whisper, Hearing(tmp_path / "talk.pcm", levels), None, lambda share: checkpoint())

    assert [(cue.text, cue.start) for cue in cues] == [
        ("Welcome.", 1),
        ("Put it in the fridge.", 13),
        ("A slow rise gives it flavour.", 15.5),
        ("Then bake it.", 21.5),
    ]
