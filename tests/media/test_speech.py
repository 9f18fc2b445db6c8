import shutil
from pathlib import Path

import huggingface_hub
import pytest
from huggingface_hub.errors import LocalEntryNotFoundError

from paws_extensions.speech.narrator import Narrator
from paws_extensions.speech.phrases import cues_of, sentences
from tests.support.footage import loudness, samples
from tests.support.voice import require_voice


@pytest.fixture
def offline(monkeypatch):
    require_voice()

    def unreachable(*arguments, **options):
        raise LocalEntryNotFoundError("No connection")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", unreachable)


async def test_a_cached_voice_speaks_offline_and_times_its_sentences(speech, offline):
    steps = []

    async def follow(done, total, message):
        steps.append(message)

    voice = await speech("say", text="Good evening. The moon is up!", margin=0.5, pause=1, on_progress=follow)

    first, second = voice["cues"]
    heard = samples(voice)
    assert (first["text"], first["start"], second["text"]) == ("Good evening.", 0.5, "The moon is up!")
    assert second["end"] == pytest.approx(voice["duration"] - 0.5, abs=0.01)
    assert loudness(heard, 0, 0.45) == loudness(heard, second["start"] - 0.9, second["start"] - 0.1) == 0
    assert min(loudness(heard, cue["start"], cue["end"]) for cue in voice["cues"]) > 0.03
    assert steps[-1] == "Sentence 2 of 2"


async def test_a_voice_that_cannot_be_had_says_what_to_do(speech, offline):
    assert "needs huggingface.co once" in await speech.refusal("say", text="Hi", voice="xx_XX-absent-low")
    assert "en_GB-cori-high" in await speech.refusal("say", text="Hi", voice="../alloy")
    assert "no speaker 3" in await speech.refusal("say", text="Hi", speaker=3)


async def test_a_damaged_voice_file_is_named(speech, folder):
    shutil.copy(require_voice()[1], folder / "mine.onnx.json")
    Path(folder / "mine.onnx").write_bytes(b"half a download")
    assert "mine.onnx is not a Piper voice" in await speech.refusal("say", text="Hi", voice="mine.onnx")


@pytest.mark.parametrize("text", ["", " \n", "… — !"])
async def test_text_without_words_is_refused(speech, text):
    assert "no words" in await speech.refusal("say", text=text)


async def test_speech_that_comes_back_empty_fails_and_leaves_no_file(speech, folder, offline, monkeypatch):
    monkeypatch.setattr(Narrator, "speak", lambda *arguments: b"")
    assert "made no sound" in await speech.refusal("say", text="Hello")
    assert not list(folder.iterdir())


def test_sentences_end_where_a_reader_would_stop():
    text = "“Who?” said Dr. Fox. It cost 3.50.\r\n\r\nA heading\n\nOne\nline! 夜だ。朝だ。"
    assert sentences(text) == ["“Who?” said Dr. Fox.", "It cost 3.50.", "A heading", "One line!", "夜だ。", "朝だ。"]


def test_an_endless_sentence_is_cut_without_losing_a_word():
    text = " ".join(f"word{number}" for number in range(200))
    cues = [cue for sentence in sentences(text) for cue in cues_of(sentence, 1, 9)]
    assert " ".join(cue.text for cue in cues) == text
    assert max(len(cue.text) for cue in cues) <= 100 and cues[-1].end == 9
