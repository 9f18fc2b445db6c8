"""Fetches models from Hugging Face, once, and opens them."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from io import StringIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import anyio
from anyio import to_thread

from paws_extensions.kit.serving import ServiceError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

REPORT_EVERY = 0.5  # Seconds between reports on a download.

Note = Callable[[float], None]
"""Hears what share of a download has arrived."""
Fetched = TypeVar("Fetched")


async def downloading(fetch: Callable[[Note], Fetched], report: Callable[[float], Awaitable[None]]) -> Fetched:
    share = 0.0

    def note(arrived: float) -> None:
        nonlocal share
        share = arrived

    async def keep_reporting() -> None:
        while True:
            await anyio.sleep(REPORT_EVERY)
            await report(share)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(keep_reporting)
        # A cancelled download goes on into the cache, where the next call finds it.
        fetched = await to_thread.run_sync(fetch, note, abandon_on_cancel=True)
        tasks.cancel_scope.cancel()
    return fetched


def cached(repository: str, name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(repository, name)
    return Path(found) if isinstance(found, str) else None


def fetch_file(repository: str, name: str, what: str, note: Note = lambda share: None) -> Path:
    # Asking the Hub whether a cached file is current would stall every start on a machine that is offline.
    if path := cached(repository, name):
        return path

    import httpx2
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm  # type: ignore[import-untyped]

    class Watcher(tqdm):  # type: ignore[misc]
        def __init__(self, **options: Any) -> None:
            super().__init__(total=options.get("total"), initial=options.get("initial", 0), file=StringIO())

        def update(self, n: float = 1) -> None:
            self.n += n
            note(min(1.0, self.n / self.total) if self.total else 0.0)

    try:
        return Path(hf_hub_download(repository, name, tqdm_class=Watcher))
    except (OSError, httpx2.HTTPError) as error:
        raise ServiceError(
            "model_unavailable",
            f"{what} is not on this machine and could not be downloaded ({type(error).__name__}).",
            f"It needs huggingface.co once. Check the connection, or give the path of your own copy from {repository}.",
        ) from error


def open_model(path: Path) -> InferenceSession:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # By default idle threads spin, which starves the encoder that is usually running beside them.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # A pattern reserves a second copy of the working memory for each new length of input.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
