"""Thumbnails of what a status asks about, or has made."""

import asyncio
import os
from collections import deque
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from paws.service.core import Service
from paws_common.places import Places
from paws_schemas.errors import PawsError
from paws_schemas.replies import RunStatus

MOST_THUMBNAILS = 4
MOST_VALUES_SEARCHED = 2000
LONGEST_PATH = 4096
DRAWING_SECONDS = 5  # for all of a reply's thumbnails; a slow one is there for the next reply
_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".mp4", ".webm", ".mov", ".pdf")


def pictures_named(value: Any) -> list[str]:
    """The whole paths in a value that name something to look at."""
    found, waiting = {}, deque([value])
    for _ in range(MOST_VALUES_SEARCHED):
        if not waiting:
            break
        item = waiting.popleft()
        if isinstance(item, dict | list):
            waiting.extend(islice(item.values() if isinstance(item, dict) else item, MOST_VALUES_SEARCHED // 20))
        elif isinstance(item, str) and len(item) < LONGEST_PATH and item.lower().endswith(_SUFFIXES):
            found[item] = os.path.isabs(item)
    return [path for path, is_whole in found.items() if is_whole]


async def thumbnails(service: Service, status: RunStatus) -> dict[str, bytes]:
    """JPEGs by path. A tool can name any path, so only those that the run may read are opened."""
    named = pictures_named([status.results, *(question.details for question in status.questions)])
    drawn: dict[str, bytes] = {}
    if named:
        from paws.runtime.files import places_of

        with suppress(PawsError, TimeoutError):
            async with service.runner.setup() as setup, asyncio.timeout(DRAWING_SECONDS):
                await asyncio.to_thread(_draw, places_of(setup, Path(status.workspace)), named, drawn)
    return dict(drawn)


def _draw(places: Places, named: list[str], drawn: dict[str, bytes]) -> None:
    for name in named[: 3 * MOST_THUMBNAILS]:
        with suppress(PawsError, OSError, ValueError, ImportError):
            path = places.existing_file(name)
            facts = path.stat()
            if jpeg := _thumbnail(path, facts.st_mtime_ns, facts.st_size):
                drawn[name] = jpeg
        if len(drawn) == MOST_THUMBNAILS:
            return


@lru_cache(maxsize=32)
def _thumbnail(path: Path, *_stamp: int) -> bytes | None:
    from paws.runtime.file_facts import thumbnail

    return thumbnail(path)
