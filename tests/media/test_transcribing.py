import pytest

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
