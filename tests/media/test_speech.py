import shutil
from pathlib import Path

import huggingface_hub
import pytest
from huggingface_hub.errors import LocalEntryNotFoundError

from paws_extensions.speech.narrator import Narrator
from paws_extensions.speech.phrases import cues_of, sentences
from paws_extensions.speech.prose import paragraphs
from paws_extensions.speech.reading import as_spoken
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


def test_a_long_sentence_is_cut_after_a_clause():
    text = "In the roots of an old oak tree with a fine view of a mountain, lived a small fox who was called Juniper."
    assert cues_of(text, 0, 9)[0].text.endswith("mountain,")


async def test_the_voice_is_given_spoken_words_and_the_subtitles_keep_the_written_ones(speech, offline, monkeypatch):
    given, speak = [], Narrator.speak
    monkeypatch.setattr(Narrator, "speak", lambda self, text, *manner: given.append(text) or speak(self, "a", *manner))
    voice = await speech("say", text="## The Fox\n\nThe fox was **very** brave. It costs $49.95 at 8:00.")
    assert given == ["The Fox", "The fox was very brave.", "It costs 49 dollars and 95 cents at 8 o'clock."]
    assert [cue["text"] for cue in voice["cues"]] == [*given[:2], "It costs $49.95 at 8:00."]


@pytest.mark.parametrize(
    ("markdown", "words"),
    [
        ("---\ntitle: Fox\n---\nA *red* [fox](https://a.example).[^1]![photo](a.png)", ["A red fox."]),
        (
            "Foxes\n===\n> ran `far`\n\n***\n- [x] one\n- two\n\n3. three",
            ["Foxes", "ran far", "one", "two", "3. three"],
        ),
        ("| Name | Age |\n|---|---|\n| Ann | 7 |", ["Name, Age", "Ann, 7"]),
        ("<b>Dear</b> <your name> &amp; 2 * 3<!-- draft -->", ["Dear <your name> & 2 * 3"]),
        ("    An indented **start**.\n\n1984.", ["An indented start.", "1984. "]),
    ],
)
def test_markdown_loses_its_marks_and_keeps_its_words(markdown, words):
    assert paragraphs(markdown) == words


@pytest.mark.parametrize(
    ("language", "written", "spoken"),
    [
        ("en", "$1, $0.05 or £1,250.01", "1 dollar, 5 cents or 1250 pounds and 1 penny"),
        ("en", "€3.5 million, $2bn, $10-20", "3.5 million euros, 2 billion dollars, 10 to 20 dollars"),
        ("en", "49,95 € or 30 USD or $0.003", "49 euros and 95 cents or 30 dollars or 0.003 dollars"),
        ("en", "8:05 pm, 14:30, 17:00, 9am-5pm", "8 oh 5 P-M, 14 30, 5 P-M, 9 A-M to 5 P-M"),
        ("en", "On 2026-03-05, as in 1905 and the 1990s", "On March 5th, 20 26, as in 19 oh 5 and the 19 nineties"),
        ("en", "1 kg at 20°C is #1 🎉", "1 kilogram at 20 degrees Celsius is number 1"),
        ("en", "16:9, COVID-19, 555-1234, 1984 people", "16:9, COVID-19, 555-1234, 1984 people"),
        ("de", "1.249,95 € um 8:00 Uhr oder 14:30", "1249 Euro 95 um 8 Uhr oder 14 Uhr 30"),
        ("fr", "1 250 € à 8:15", "1250 euros à 8 heures 15"),
    ],
)
def test_prices_times_and_dates_are_said_as_a_person_would(language, written, spoken):
    assert as_spoken(written, language) == spoken


@pytest.mark.parametrize(
    ("text", "fitting"),
    [
        ("你好，世界。", "zh_CN"),
        ("The sign said привет.", "ru_RU"),
        ("こんにちは", "ja_JP"),
        ("שלום עולם", "he_IL"),
        ("Der Fuchs war sehr mutig und lief davon.", "de_DE"),
    ],
)
async def test_text_in_another_language_is_refused_and_a_voice_for_it_is_named(speech, folder, text, fitting):
    require_voice()
    assert f"Use the voice {fitting}-" in await speech.refusal("say", text=text)
    assert not list(folder.iterdir())


async def test_borrowed_words_pass_and_the_check_can_be_turned_off(speech, offline, monkeypatch):
    monkeypatch.setattr(Narrator, "speak", lambda *arguments: b"\1\1" * 100)
    assert (await speech("say", text="Our menu: coq au vin, crème brûlée and café au lait, for π."))["cues"]
    assert (await speech("say", text="привет", check_language=False))["cues"]


async def test_voices_are_listed_by_language_with_those_at_hand_first(speech):
    require_voice()
    american = await speech("voices", language="en-US")
    assert {voice["language"] for voice in american} == {"en_US"}
    assert american[0]["downloaded"] and not american[-1]["downloaded"]
    assert await speech("voices", language="Deutsch") == await speech("voices", language="German")
    assert "Give one of: " in await speech.refusal("voices", language="Elvish")
