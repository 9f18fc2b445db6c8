"""What the film is held against: the work that no maker of it can avoid, and the words of its story."""

import json
import re
import subprocess
import time
from collections.abc import Callable
from difflib import SequenceMatcher
from pathlib import Path

import anyio
import psutil
from mcp import Client

from paws_extensions.ffmpeg.program import AAC, H264, executable
from paws_extensions.speech.narrator import narrator_for
from paws_extensions.speech.phrases import sentences
from paws_extensions.speech.server import server
from paws_extensions.speech.voices import DEFAULT_VOICE, fetch_voice
from paws_schemas.calls import WORKSPACE_META

STORY = Path(__file__).parents[2] / "examples" / "film" / "story.json"
SPEED = 0.95  # As in the plan.


def _story() -> str:
    return " ".join(page["text"] for page in json.loads(STORY.read_bytes())["pages"])


def _timed(work: Callable[[], object]) -> tuple[float, float]:
    """Wall and CPU seconds, with those of child processes."""
    wall, cpu = time.perf_counter(), sum(psutil.Process().cpu_times()[:4])
    work()
    return time.perf_counter() - wall, sum(psutil.Process().cpu_times()[:4]) - cpu


def floor(film: Path) -> tuple[float, float]:
    """Speaking the story, and encoding the film's frames and sound once. The time to decode them is taken off."""

    def ffmpeg(*codecs: str) -> None:
        subprocess.run([executable(), "-v", "error", "-nostdin", "-i", film, *codecs, "-f", "null", "-"], check=True)

    narrator = narrator_for(*fetch_voice(DEFAULT_VOICE, lambda share: None))
    speaking = _timed(lambda: [narrator.speak(sentence, SPEED, 0) for sentence in sentences(_story())])
    encoding, decoding = _timed(lambda: ffmpeg(*H264, *AAC)), _timed(ffmpeg)
    return speaking[0] + encoding[0] - decoding[0], speaking[1] + encoding[1] - decoding[1]


def narration(film: Path) -> str:
    """How much of the story `speech.transcribe` hears in the film, and where the two differ."""

    async def transcribe() -> str:
        async with Client(server) as client:
            result = await client.call_tool("transcribe", {"file": film.name}, meta={WORKSPACE_META: str(film.parent)})
        return str(result.structured_content["text"])

    written, heard = (re.findall(r"\w+", text.lower()) for text in (_story(), anyio.run(transcribe)))
    changes = [
        each for each in SequenceMatcher(None, written, heard, autojunk=False).get_opcodes() if each[0] != "equal"
    ]
    missed = sum(last - first for _, first, last, _, _ in changes)
    differences = "; ".join(f"{' '.join(written[a:b])} / {' '.join(heard[c:d])}" for _, a, b, c, d in changes)
    return f"{len(written) - missed} of the story's {len(written)} words are heard. Written / heard: {differences}"
