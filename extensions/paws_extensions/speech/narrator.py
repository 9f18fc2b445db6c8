"""Speaks one sentence at a time with a loaded Piper voice."""

import json
import re
import threading
from functools import lru_cache
from pathlib import Path

from paws_extensions.speech.hub import open_model
from paws_schemas.errors import UsageError

# One sentence keeps every core busy, and two at once would only double the memory.
_speaking = threading.Lock()


class Narrator:
    def __init__(self, weights: Path, settings: Path) -> None:
        from piper import PiperConfig, PiperVoice

        try:
            written = json.loads(settings.read_text(encoding="utf-8-sig"))
            config, session = PiperConfig.from_dict(written), open_model(weights)
        except Exception as error:  # onnxruntime's errors share no narrower class.
            raise UsageError(
                "voice_invalid", f"{weights} is not a Piper voice that can be loaded: {error}", "Fetch it again."
            ) from error
        self._voice = PiperVoice(config=config, session=session)
        self.sample_rate: int = config.sample_rate
        self.speakers: int = config.num_speakers
        self.language: str = re.split("[-_]", written.get("language", {}).get("code") or config.espeak_voice)[0]

    def speak(self, sentence: str, speed: float, speaker: int) -> bytes:
        """16-bit mono samples."""
        from piper import SynthesisConfig

        manner = SynthesisConfig(
            speaker_id=speaker if self.speakers > 1 else None,
            length_scale=self._voice.config.length_scale / speed,
            volume=0.85,
        )
        # Piper would read what stands between double brackets as phonemes.
        plain = re.sub(r"\[(?=\[)", "[ ", sentence)
        with _speaking:
            return b"".join(chunk.audio_int16_bytes for chunk in self._voice.synthesize(plain, manner))

    def silence(self, seconds: float) -> bytes:
        return bytes(2 * round(seconds * self.sample_rate))


_loaded = lru_cache(maxsize=2)(Narrator)


def narrator_for(weights: Path, settings: Path) -> Narrator:
    with _speaking:
        return _loaded(weights, settings)
