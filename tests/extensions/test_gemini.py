"""The real google-genai client, against a stand-in for the service."""

import io
import wave

import anyio
import pytest
from PIL import Image

from paws_common.media.pictures import learn_heif
from paws_extensions.gemini.server import server
from paws_schemas.calls import NEEDS_USER_META, RETRY_AFTER_META, TOKENS_META
from tests.support.extension_calls import Caller
from tests.support.gemini_stand_in import KEY, TOKENS, GeminiStandIn, error, output, parts_of, quota
from tests.support.generated_media import fade, png, scene
from tests.support.loopback import HANG_UP


@pytest.fixture(autouse=True)
def gemini(monkeypatch, _apart_from_the_user):
    with GeminiStandIn() as stand_in:
        for name, value in stand_in.env.items():
            monkeypatch.setenv(name, value)
        yield stand_in


@pytest.fixture
def call(tmp_path):
    (tmp_path / "fox.png").write_bytes(png(scene(1)))
    return Caller(server, tmp_path)


def bare_wav_header():
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, 24_000, 0, "NONE", ""))
    return file.getvalue()


async def test_text_comes_with_its_tokens_from_the_model_in_the_settings(call, gemini, monkeypatch):
    monkeypatch.setenv("GEMINI_TEXT_MODEL", "gemini-4-neon")
    result = await call.result("generate_text", prompt="tides", system="Be brief.")
    assert (result.structured_content, result.meta[TOKENS_META]) == ({"result": "On tides"}, TOKENS)
    assert (gemini.requests[0]["model"], gemini.requests[0]["system_instruction"]) == ("gemini-4-neon", "Be brief.")


async def test_a_picture_is_drawn_from_its_references_and_overwrites_nothing(call, gemini):
    fox = (call.workspace / "fox.png").read_bytes()
    picture = await call("generate_image", prompt="a fox", references=["fox.png"], seed=3, output="fox.png")
    assert (picture["name"], picture["width"], picture["format"]) == ("fox-2.png", 96, "png")
    assert parts_of(gemini.requests[0], "image") == [fox] == [(call.workspace / "fox.png").read_bytes()]
    assert gemini.requests[0]["generation_config"]["seed"] == 3


async def test_only_jpeg_is_asked_for_and_a_heic_reference_is_sent_as_one(call, gemini):
    learn_heif()
    Image.new("RGB", (64, 48), "red").save(call.workspace / "phone.heic")
    unnamed = await call("generate_image", prompt="a fox", references=["phone.heic"])
    await call("generate_image", prompt="a fox", output="named.png")
    assert unnamed["name"] == "picture.jpg"
    assert [request["response_format"]["mime_type"] for request in gemini.requests] == ["image/jpeg"] * 2
    assert Image.open(io.BytesIO(parts_of(gemini.requests[0], "image")[0])).format == "JPEG"


async def test_bare_samples_become_a_wav_file(call, gemini):
    speech = await call("generate_speech", text="Good morning", voice="Puck")
    assert (speech["format"], speech["duration"]) == ("wav", 1)
    assert gemini.requests[0]["generation_config"]["speech_config"] == [{"voice": "Puck"}]


@pytest.mark.parametrize(
    "answer",
    [
        {"steps": []},
        output("audio", b"", mime_type="audio/l16"),
        output("audio", bare_wav_header(), mime_type="audio/wav"),
        output("audio", bare_wav_header()[:40] + b"\x80\xbb\0\0", mime_type="audio/l16"),
    ],
    ids=["no audio", "no samples", "bare header", "header that promises a second"],
)
async def test_speech_with_status_200_and_no_sound_fails(call, gemini, answer):
    gemini.script = [answer]
    assert "audio" in await call.refusal("generate_speech", text="Good morning")
    assert [file.name for file in call.workspace.iterdir()] == ["fox.png"]


async def test_a_video_starts_from_its_frame_and_outlasts_failed_polls(call, gemini):
    gemini.poll_script = [error(503, "Overloaded"), HANG_UP, quota("Minute", 1)]
    clip = await call("generate_video", prompt="dawn", image="fox.png", seed=4)
    [request] = gemini.requests
    assert (clip["format"], clip["duration"], clip["seed"]) == ("mp4", 3, 4)
    assert parts_of(request, "image") == [(call.workspace / "fox.png").read_bytes()]
    assert request["generation_config"] == {"seed": 4, "video_config": {"task": "image_to_video"}}


async def test_a_video_that_comes_as_a_link_is_fetched(call, gemini):
    gemini.files["abc1"] = fade(scene(1), scene(2))
    gemini.script = [output("video", uri="files/abc1", mime_type="video/mp4")]
    assert (await call("generate_video", prompt="dawn"))["size"] == len(gemini.files["abc1"])


async def test_cancelling_a_video_cancels_the_job(call, gemini):
    gemini.script = ["hold"]
    async with anyio.create_task_group() as group:
        group.start_soon(lambda: call("generate_video", prompt="dawn"))
        await gemini.until(lambda: gemini.polls)
        group.cancel_scope.cancel()
    await gemini.until(lambda: gemini.cancelled == ["job-1"])


@pytest.mark.parametrize(
    ("answer", "words", "wait", "needs_user"),
    [
        (quota("Minute", 17), "rate-limited", 17, None),
        (quota("Day", 17), "no quota left", None, True),
        (error(429, "Please retry in 2.5s."), "rate-limited", 2.5, None),
        (error(503, "The model is overloaded."), "overloaded", 60, None),
        (error(500, "Internal error"), "500: Internal error", None, None),
        (error(404, "No such model"), "No such model", None, True),
        (error(403, f"Key {KEY} is suspended"), "Key [key] is suspended", None, True),
        (HANG_UP, "may have been charged", None, True),
        ((200, "<html>Sign in to the network</html>"), "no readable answer", None, True),
        ({"status": "failed", "errors": [{"message": "Blocked for safety"}]}, "Blocked for safety", None, None),
        (output("text", text="I cannot draw that."), "I cannot draw that", None, None),
        (output("image", b"junk", mime_type="image/png"), "no usable picture", None, None),
    ],
)
async def test_a_failure_is_sent_once_and_says_what_may_help(call, gemini, answer, words, wait, needs_user):
    gemini.script = [answer]
    result = await call.result("generate_image", prompt="a fox")
    assert result.is_error and words in result.content[0].text
    assert (result.meta.get(RETRY_AFTER_META), result.meta.get(NEEDS_USER_META)) == (wait, needs_user)
    assert len(gemini.requests) == 1


async def test_text_that_was_cut_off_fails_and_still_counts_its_tokens(call, gemini):
    gemini.script = [{"status": "incomplete", **output("text", text="Once upon")}]
    result = await call.result("generate_text", prompt="a tale")
    assert result.is_error and result.meta[TOKENS_META] == TOKENS


async def test_nothing_is_paid_for_that_could_not_be_used(call, gemini, monkeypatch):
    assert "folders.write" in await call.refusal("generate_video", prompt="dawn", output="../clip.mp4")
    assert "no file" in await call.refusal("generate_video", prompt="dawn", image="missing.png")
    monkeypatch.delenv("GEMINI_API_KEY")
    assert "GEMINI_API_KEY" in await call.refusal("generate_text", prompt="tides")
    assert gemini.requests == []


async def test_a_service_that_cannot_be_reached_may_be_retried(call, gemini):
    gemini.__exit__()
    result = await call.result("generate_text", prompt="tides")
    assert "could not be reached" in result.content[0].text and NEEDS_USER_META not in result.meta


async def test_no_paid_tool_claims_to_be_safe_to_repeat():
    hints = [tool.annotations for tool in await server.list_tools()]
    assert len(hints) == 4 and not any(each.idempotent_hint or each.read_only_hint for each in hints)
