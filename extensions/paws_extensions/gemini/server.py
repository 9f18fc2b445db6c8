"""The `gemini` extension."""

import base64
import io
import os
import re
import wave
from typing import TYPE_CHECKING, Annotated, Any, Literal

from anyio.to_thread import run_sync
from mcp.server.mcpserver import Context
from pydantic import Field

from paws_extensions.kit.generated import Generated, named_for, picture_to_send, prepare_to_save, save
from paws_extensions.kit.serving import PAID, Extension, places
from paws_extensions.kit.studio.pictures import encoded, upright_picture

if TYPE_CHECKING:
    from paws_extensions.gemini.api import Gemini, Media

DEFAULT_MODELS = {
    "GEMINI_TEXT_MODEL": "gemini-4-hydrogen",
    "GEMINI_IMAGE_MODEL": "gemini-nano-banana-3",
    "GEMINI_SPEECH_MODEL": "gemini-3.8-flash-tts",
    "GEMINI_VIDEO_MODEL": "gemini-omni-1.2-flash",
}
_PCM_RATE = 24_000

server = Extension("gemini", "Text, pictures, speech and video from Google's Gemini. Every call is paid for.")

Words = Annotated[str, Field(min_length=1)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]


@server.tool(annotations=PAID)
async def generate_text(
    context: Context[Any, Any],
    prompt: Words,
    images: list[str] | None = None,
    system: str | None = None,
    seed: Seed | None = None,
    model: str | None = None,
) -> str:
    """Write text from a prompt, which may be about some pictures."""
    request = _request(model or _model("TEXT"), await _input(prompt, images), {"type": "text"}, {"seed": seed})
    gemini = await run_sync(_connect)
    return await gemini.text(request | _given({"system_instruction": system}), context.report_progress)


@server.tool(annotations=PAID)
async def generate_image(
    context: Context[Any, Any],
    prompt: Words,
    references: Annotated[list[str] | None, Field(description="Pictures of characters or a style to keep")] = None,
    aspect_ratio: Literal["1:1", "2:3", "3:2", "3:4", "4:3", "4:5", "5:4", "9:16", "16:9", "21:9"] | None = None,
    seed: Seed | None = None,
    model: str | None = None,
    output: str | None = None,
) -> Generated:
    """Draw a picture from a prompt and any reference pictures."""
    # Several of the models refuse any other type.
    form = {"type": "image", "mime_type": "image/jpeg", "aspect_ratio": aspect_ratio}
    request = _request(model or _model("IMAGE"), await _input(prompt, references), form, {"seed": seed})
    media = await _generate(context, request, output)
    content, suffix = media.content, ".jpg" if media.media_type == "image/jpeg" else ".png"
    if suffix == ".jpg" and (output or "").lower().endswith(".png"):
        content, suffix = await run_sync(_as_png, content), ".png"
    return await run_sync(save, places(), named_for(output, "picture", suffix), content, "picture", "Gemini", seed)


@server.tool(annotations=PAID)
async def generate_speech(
    context: Context[Any, Any], text: Words, voice: str = "Kore", model: str | None = None, output: str | None = None
) -> Generated:
    """Speak a text, as a WAV file."""
    request = _request(model or _model("SPEECH"), text, {"type": "audio"}, {"speech_config": [{"voice": voice}]})
    media = await _generate(context, request, output)
    return await run_sync(save, places(), named_for(output, "speech", ".wav"), _as_wav(media), "audio", "Gemini", None)


@server.tool(annotations=PAID)
async def generate_video(
    context: Context[Any, Any],
    prompt: Words,
    image: Annotated[str | None, Field(description="The first frame")] = None,
    seed: Seed | None = None,
    seconds: Annotated[int, Field(ge=1)] | None = None,
    aspect_ratio: Literal["16:9", "9:16"] | None = None,
    resolution: Literal["360p", "720p", "1080p", "4k"] | None = None,
    model: str | None = None,
    output: str | None = None,
) -> Generated:
    """Film a short clip from a prompt, optionally starting from a picture."""
    form = {"type": "video", "aspect_ratio": aspect_ratio, "resolution": resolution}
    form["duration"] = f"{seconds}s" if seconds else None
    settings = {"seed": seed, "video_config": {"task": "image_to_video" if image else "text_to_video"}}
    request = _request(model or _model("VIDEO"), await _input(prompt, [image] if image else []), form, settings)
    media = await _generate(context, request | {"background": True}, output)
    return await run_sync(save, places(), named_for(output, "clip", ".mp4"), media.content, "video", "Gemini", seed)


def _connect() -> "Gemini":
    from paws_extensions.gemini.api import connect

    return connect()


async def _generate(context: Context[Any, Any], request: dict[str, Any], output: str | None) -> "Media":
    await run_sync(prepare_to_save, places(), output)
    gemini = await run_sync(_connect)
    return await gemini.media(request, context.report_progress)


def _model(kind: str) -> str:
    setting = f"GEMINI_{kind}_MODEL"
    return os.environ.get(setting) or DEFAULT_MODELS[setting]


def _request(model: str, given: Any, form: dict[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    return {"model": model, "input": given, "response_format": _given(form), "generation_config": _given(settings)}


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


async def _input(prompt: str, pictures: list[str] | None) -> list[dict[str, str]]:
    parts = []
    for path in pictures or []:
        content, media_type = await run_sync(picture_to_send, places(), path)
        parts.append({"type": "image", "mime_type": media_type, "data": base64.b64encode(content).decode("ascii")})
    return [*parts, {"type": "text", "text": prompt}]


def _as_png(jpeg: bytes) -> bytes:
    return encoded(upright_picture(io.BytesIO(jpeg), "The picture that Gemini sent"), "PNG")


def _as_wav(media: "Media") -> bytes:
    """Speech usually comes as bare 16-bit samples."""
    if media.content.startswith(b"RIFF") or not re.search("l16|pcm|^$", media.media_type, re.IGNORECASE):
        return media.content
    stated = re.search(r"rate=([1-9][0-9]*)", media.media_type)
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setnchannels(media.channels or 1)
        sound.setsampwidth(2)
        sound.setframerate(media.sample_rate or (int(stated[1]) if stated else _PCM_RATE))
        sound.writeframes(media.content)
    return file.getvalue()
