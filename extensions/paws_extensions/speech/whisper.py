"""Whisper on ONNX: up to thirty seconds of sound in, timed phrases out."""

from __future__ import annotations

import json
import threading
import zlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from anyio import to_thread

from paws_extensions.ffmpeg.silence import RATE
from paws_extensions.kit.serving import places
from paws_extensions.speech.hub import Note, downloading, fetch_file, open_model
from paws_schemas.errors import UsageError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Floats = NDArray[np.floating[Any]]

WINDOW = 30  # Seconds that the model hears at once.
SIZES = ("tiny", "base", "small")
FILES = (
    "generation_config.json",
    "tokenizer.json",
    "onnx/encoder_model.onnx",
    "onnx/decoder_model_merged_quantized.onnx",
)
# The sound that the model was trained on.
FFT, HOP, BANDS = 400, 160, 80
TIME_STEP = 0.02
LATEST_START = 1.0  # Of the first phrase. Left free, the model may put words after the time when they were said.
MOST_TOKENS = 224
# Whisper's authors' tests for a window that went wrong, and the temperatures at which it is tried again.
NO_SPEECH, UNSURE, REPETITIVE = 0.6, -1.0, 2.4
TEMPERATURES = (0.0, 0.4, 0.8)

# One window keeps every core busy, and two at once would only double the memory.
_listening = threading.Lock()


@dataclass(frozen=True)
class Phrase:
    text: str
    """With the space before it, in a language that has spaces."""
    start: float
    end: float | None
    """None if it runs past the end of the window."""


@dataclass(frozen=True)
class _Reading:
    tokens: list[int]
    confidence: float
    """The mean logarithm of the tokens' probabilities."""
    no_speech: float


class Whisper:
    def __init__(self, settings: Path, vocabulary: Path, encoder: Path, decoder: Path) -> None:
        from tokenizers import Tokenizer

        try:
            config = json.loads(settings.read_bytes())
            self._words = Tokenizer.from_file(str(vocabulary))
            self._encoder, self._decoder = open_model(encoder), open_model(decoder)
            self.languages: dict[str, int] = {name[2:-2]: token for name, token in config["lang_to_id"].items()}
        except Exception as error:  # The errors of onnxruntime and tokenizers share no narrower class.
            raise UsageError(
                "model_invalid", f"{settings.parent} holds no Whisper model that loads: {error}", "Fetch it again."
            ) from error
        self._start, self._end = config["decoder_start_token_id"], config["eos_token_id"]
        self._task, self._never = config["task_to_id"]["transcribe"], config["suppress_tokens"]
        self._no_speech, self._time_zero = config["no_timestamps_token_id"] - 1, config["no_timestamps_token_id"] + 1

    def hear(self, samples: Floats, language: str | None, likely: str | None) -> tuple[list[Phrase], str]:
        """With no `language`, it is told by ear, leaning to `likely`. Gives the language that was used."""
        with _listening:
            (sound,) = self._encoder.run(None, {"input_features": _spectrogram(samples)[None]})
            language = language or self._language_of(sound, likely)
            for temperature in TEMPERATURES:
                reading = self._read(sound, self.languages[language], temperature)
                text = self._words.decode([token for token in reading.tokens if token < self._end]).encode()
                repetitive = len(text) > REPETITIVE * len(zlib.compress(text))
                if reading.no_speech > NO_SPEECH and (repetitive or reading.confidence < UNSURE):
                    return [], language
                if not repetitive:
                    break
            return self._phrases(reading.tokens), language

    def _language_of(self, sound: Floats, likely: str | None) -> str:
        scores = self._step([self._start], sound, {})[0][-1]
        chances = dict(zip(self.languages, np.exp(_log_chances(scores[list(self.languages.values())])), strict=True))
        best = max(chances, key=lambda language: chances[language])
        return likely if likely and chances[best] < 0.9 else best

    def _read(self, sound: Floats, language: int, temperature: float) -> _Reading:
        random = np.random.default_rng(0)
        scores, memory = self._step([self._start, language, self._task], sound, {})
        no_speech = float(np.exp(_log_chances(scores[0])[self._no_speech]))
        tokens: list[int] = []
        total = 0.0
        while len(tokens) < MOST_TOKENS:
            chances = self._allowed(scores[-1], tokens)
            token = int((chances + temperature * random.gumbel(size=len(chances)) if temperature else chances).argmax())
            total += chances[token]
            if token == self._end:
                break
            tokens.append(token)
            scores, memory = self._step([token], sound, memory)
        return _Reading(tokens, total / (len(tokens) + 1), no_speech)

    def _step(self, tokens: list[int], sound: Floats, memory: dict[str, Floats]) -> tuple[Floats, dict[str, Floats]]:
        """The scores of what follows each token, and the decoder's memory of all so far."""
        slots = [slot for slot in self._decoder.get_inputs() if slot.name.startswith("past_key_values")]
        past = memory or {slot.name: np.zeros((1, slot.shape[1], 0, slot.shape[3]), np.float32) for slot in slots}
        given = {"input_ids": np.array([tokens], np.int64), "encoder_hidden_states": sound, **past}
        scores, *present = self._decoder.run(None, {**given, "use_cache_branch": np.array([bool(memory)])})
        # What it remembers of the sound is worked out once, and comes back empty afterwards.
        fresh = {name: new for name, new in zip(past, present, strict=True) if not memory or ".decoder." in name}
        return scores[0], past | fresh

    def _allowed(self, scores: Floats, tokens: list[int]) -> Floats:
        """Holds the model to its format: each phrase stands between two times, and times only go forward."""
        zero = self._time_zero
        scores[self._never] = scores[self._end + 1 : zero] = -np.inf
        times = [token for token in tokens if token >= zero]
        inside = len(times) % 2 == 1
        if not inside:
            scores[: self._end if tokens else zero] = -np.inf
        elif tokens[-1] >= zero:
            scores[zero:] = -np.inf
        if times:
            scores[zero : times[-1] + inside] = -np.inf
        else:
            scores[zero + round(LATEST_START / TIME_STEP) + 1 :] = -np.inf
        chances = _log_chances(scores)
        if np.logaddexp.reduce(chances[zero:]) > chances[:zero].max():
            scores[:zero] = -np.inf
            return _log_chances(scores)
        return chances

    def _phrases(self, tokens: list[int]) -> list[Phrase]:
        marks = [place for place, token in enumerate(tokens) if token >= self._time_zero]
        seconds = [(tokens[place] - self._time_zero) * TIME_STEP for place in marks]
        closings = zip([*marks[1::2], len(tokens)], [*seconds[1::2], None], strict=True)
        return [
            Phrase(self._words.decode(tokens[first + 1 : last]), start, end)
            for first, start, (last, end) in zip(marks[::2], seconds[::2], closings, strict=False)
        ]


def _log_chances(scores: Floats) -> Floats:
    shifted: Floats = scores - scores.max()
    shifted -= np.log(np.exp(shifted).sum())
    return shifted


def _spectrogram(samples: Floats) -> Floats:
    padded = np.pad(np.pad(samples, (0, WINDOW * RATE - len(samples))), FFT // 2, "reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, FFT)[::HOP][:-1]
    power = np.abs(np.fft.rfft(frames * np.hanning(FFT + 1)[:-1])) ** 2
    levels = np.log10(np.maximum(_mel_bands() @ power.T, 1e-10))
    scaled: Floats = ((np.maximum(levels, levels.max() - 8) + 4) / 4).astype(np.float32)
    return scaled


def _mel_bands() -> Floats:
    """Triangles of equal area on Slaney's scale, which is linear up to 15 mels (1 kHz) and logarithmic above."""
    growth = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / growth, BANDS + 2)
    hertz = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * growth))
    bins = np.fft.rfftfreq(FFT, 1 / RATE)
    corners = np.lib.stride_tricks.sliding_window_view(hertz, 3)
    return np.array([np.interp(bins, three, (0, 2 / (three[2] - three[0]), 0)) for three in corners])


def fetch_model(size: str, note: Note) -> list[Path]:
    def noting(number: int) -> Note:
        return lambda share: note((number + share) / len(FILES))

    what = f"Whisper's {size} model"
    return [fetch_file(f"onnx-community/whisper-{size}", name, what, noting(n)) for n, name in enumerate(FILES)]


_loaded = lru_cache(maxsize=1)(Whisper)


async def load_whisper(model: str, report: Callable[[float], Awaitable[None]]) -> Whisper:
    """`model` is one of SIZES, or a folder that holds FILES. `report` hears what share has been downloaded."""
    if model in SIZES:
        files = await downloading(partial(fetch_model, model), report)
    elif places().readable(model).is_dir():
        files = [places().existing_file(f"{model}/{name}") for name in FILES]
    else:
        raise UsageError("model_unknown", f"There is no model {model!r}.", f"Give {', '.join(SIZES)} or a folder.")

    def load() -> Whisper:
        with _listening:
            return _loaded(*files)

    return await to_thread.run_sync(load)
