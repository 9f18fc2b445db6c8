"""Finds a Piper voice: in a file of the user's, in the Hugging Face cache, or on the Hub."""

import re
from collections.abc import Awaitable, Callable
from io import StringIO
from pathlib import Path
from typing import Any

import anyio
from anyio import to_thread

from paws_extensions.kit.serving import ServiceError, places
from paws_schemas.errors import UsageError

REPOSITORY = "rhasspy/piper-voices"
DEFAULT_VOICE = "en_US-ljspeech-medium"
REPORT_EVERY = 0.5  # Seconds between reports on a download.
_NAME = re.compile(r"(?P<locale>(?P<language>[a-z]{2,3})_[A-Z]{2})-(?P<speaker>\w+)-(?P<quality>x_low|low|medium|high)")
_WHICH = f"Name one such as {DEFAULT_VOICE} or en_GB-cori-high, from huggingface.co/{REPOSITORY}, or an .onnx file."


async def find_voice(voice: str, report: Callable[[float, str], Awaitable[None]]) -> tuple[Path, Path]:
    """The model and its settings. `report` hears what share has been downloaded."""
    if voice.endswith(".onnx"):
        return places().existing_file(voice), places().existing_file(f"{voice}.json")
    share = 0.0

    def note(arrived: float) -> None:
        nonlocal share
        share = arrived

    async def keep_reporting() -> None:
        while True:
            await anyio.sleep(REPORT_EVERY)
            await report(share, f"Downloading the voice {voice}")

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(keep_reporting)
        # A cancelled download goes on into the cache, where the next call finds it.
        files = await to_thread.run_sync(fetch_voice, voice, note, abandon_on_cancel=True)
        tasks.cancel_scope.cancel()
    return files


def fetch_voice(voice: str, note: Callable[[float], None]) -> tuple[Path, Path]:
    parts = _NAME.fullmatch(voice)
    if not parts:
        raise UsageError("voice_unknown", f"{voice!r} is not the name of a Piper voice.", _WHICH)
    model = "/".join([*parts.group("language", "locale", "speaker", "quality"), f"{voice}.onnx"])
    settings = _fetch(voice, f"{model}.json", lambda _: None)
    return _fetch(voice, model, note), settings


def _fetch(voice: str, name: str, note: Callable[[float], None]) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    # Asking the Hub whether a cached voice is current would stall every start on a machine that is offline.
    if isinstance(cached := try_to_load_from_cache(REPOSITORY, name), str):
        return Path(cached)

    import httpx2
    from huggingface_hub.errors import RemoteEntryNotFoundError
    from tqdm import tqdm  # type: ignore[import-untyped]

    class Watcher(tqdm):  # type: ignore[misc]
        def __init__(self, **options: Any) -> None:
            super().__init__(total=options.get("total"), initial=options.get("initial", 0), file=StringIO())

        def update(self, n: float = 1) -> None:
            self.n += n
            note(min(1.0, self.n / self.total) if self.total else 0.0)

    try:
        return Path(hf_hub_download(REPOSITORY, name, tqdm_class=Watcher))
    except RemoteEntryNotFoundError as error:
        raise UsageError("voice_unknown", f"There is no Piper voice {voice}.", _WHICH) from error
    except (OSError, httpx2.HTTPError) as error:
        raise ServiceError(
            "voice_unavailable",
            f"The voice {voice} is not on this machine and could not be downloaded ({type(error).__name__}).",
            "It needs huggingface.co once. Check the connection, or give the path of a Piper .onnx file as the voice.",
        ) from error
