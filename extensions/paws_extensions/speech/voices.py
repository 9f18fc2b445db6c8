"""Lists Piper's voices, and finds one: in a file of the user's, in the Hugging Face cache, or on the Hub."""

import json
import re
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from pydantic import BaseModel, Field

from paws_extensions.kit.serving import ServiceError, places
from paws_extensions.speech.hub import Note, cached, downloading, fetch_file
from paws_extensions.speech.languages import language_code
from paws_schemas.errors import UsageError

REPOSITORY = "rhasspy/piper-voices"
DEFAULT_VOICE = "en_US-ljspeech-medium"
QUALITIES = ("medium", "high", "low", "x_low")  # Medium first: high is several times slower.
_NAME = re.compile(r"(?P<locale>(?P<language>[a-z]{2,3})_[A-Z]{2})-(?P<speaker>\w+)-(?P<quality>x_low|low|medium|high)")
_WHICH = f"Name one such as {DEFAULT_VOICE} or en_GB-cori-high, from speech.voices, or an .onnx file."


class Voice(BaseModel):
    name: str = Field(description="To give speech.say as its voice.")
    language: str
    language_name: str
    quality: str
    speakers: int
    megabytes: int
    downloaded: bool


def list_voices(language: str | None) -> list[Voice]:
    """Those that are here already come first."""
    entries = json.loads(fetch_file(REPOSITORY, "voices.json", "The list of voices").read_bytes()).values()
    voices = [
        Voice(
            name=entry["key"],
            language=entry["language"]["code"],
            language_name=f"{entry['language']['name_english']} ({entry['language']['country_english']})",
            quality=entry["quality"],
            speakers=entry["num_speakers"],
            megabytes=round(sum(file["size_bytes"] for file in entry["files"].values()) / 1e6),
            downloaded=all(cached(REPOSITORY, name) for name in entry["files"] if ".onnx" in name),
        )
        for entry in entries
    ]
    if language:
        spoken = [voice.language.split("_")[0] for voice in voices]
        code = language_code(language, spoken, "Piper has no voice for")
        voices = [voice for voice, own in zip(voices, spoken, strict=True) if own == code]
        voices = [voice for voice in voices if voice.language.lower() == language.lower().replace("-", "_")] or voices
    return sorted(voices, key=lambda voice: (not voice.downloaded, QUALITIES.index(voice.quality), voice.name))


def advice_for(language: str) -> str:
    """Names a voice that speaks `language`."""
    try:
        return f"Use the voice {list_voices(language)[0].name}, or another from speech.voices."
    except ServiceError:
        return f'speech.voices with language: "{language}" lists voices that do.'
    except UsageError:
        return "Piper has no voice that does."


async def find_voice(voice: str, report: Callable[[float], Awaitable[None]]) -> tuple[Path, Path]:
    """The model and its settings. `report` hears what share has been downloaded."""
    if voice.endswith(".onnx"):
        return places().existing_file(voice), places().existing_file(f"{voice}.json")
    return await downloading(partial(fetch_voice, voice), report)


def fetch_voice(voice: str, note: Note) -> tuple[Path, Path]:
    from huggingface_hub.errors import RemoteEntryNotFoundError

    parts = _NAME.fullmatch(voice)
    if not parts:
        raise UsageError("voice_unknown", f"{voice!r} is not the name of a Piper voice.", _WHICH)
    model = "/".join([*parts.group("language", "locale", "speaker", "quality"), f"{voice}.onnx"])
    try:
        settings = fetch_file(REPOSITORY, f"{model}.json", f"The voice {voice}")
    except ServiceError as error:
        if isinstance(error.__cause__, RemoteEntryNotFoundError):
            raise UsageError("voice_unknown", f"There is no Piper voice {voice}.", _WHICH) from error
        raise
    return fetch_file(REPOSITORY, model, f"The voice {voice}", note), settings
