"""Pictures of a run's files, for a host's model to look at."""

import asyncio
import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from paws.service.core import Service
from paws.service.starting import zero_of
from paws.state.tables import RunRow, select_events
from paws_common.media.measures import measure
from paws_common.media.views import as_jpeg, is_visible, views
from paws_common.places import Places
from paws_schemas.errors import PawsError
from paws_schemas.events import EventType
from paws_schemas.replies import RunStatus

MOST_THUMBNAILS = 4
THUMBNAIL_SIDE = 480
CHANGE_SIDE = 768
COMPARED_SIDE = 256
MOST_PAGES_COMPARED = 200
VIEWS_OF_ONE_FILE = 4
JPEG_QUALITY = 70
POSTER_FRAMES = 5
MOST_VALUES_SEARCHED = 2000
LONGEST_PATH = 4096
DRAWING_SECONDS = 8  # for all of a reply's thumbnails; a slow one is there for the next reply
_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".heic", ".heif", ".avif", ".svg"),
    *(".mp4", ".webm", ".mov", ".mkv", ".avi", ".pdf"),
)
_CANNOT_BE_DRAWN = (PawsError, OSError, ValueError, ImportError)


@dataclass(frozen=True, slots=True)
class Picture:
    path: str
    jpeg: bytes
    label: str = ""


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


async def places_for(service: Service, run_id: str) -> Places:
    """A tool can name any path, so only what the run may read is ever opened."""
    from paws.runtime.files import places_of

    run = await service.store.find(run_id)
    async with service.runner.setup() as setup:
        return places_of(setup, service.home.workspace(run.run_id), run.view.folders)


def draw(places: Places, paths: list[str], most: int, side: int, question_id: str = "") -> list[Picture]:
    """At most `most` pictures of the first files that can be drawn. A question's are labelled with its id."""
    pictures: list[Picture] = []
    count = max(1, min(VIEWS_OF_ONE_FILE, most // len(paths))) if question_id else 1
    for name in paths[: 3 * most]:
        with suppress(*_CANNOT_BE_DRAWN):
            for place, jpeg in _views(places.existing_file(name), count, side):
                label = f"Question {question_id}: {Path(name).name} {place}".strip() if question_id else ""
                pictures.append(Picture(name, jpeg, label))
        if len(pictures) >= most:
            break
    return pictures[:most]


async def result_pictures(service: Service, status: RunStatus) -> list[Picture]:
    """Thumbnails of the results, or after a rerun what that has changed."""
    if not (paths := pictures_named(status.results)):
        return []
    with suppress(PawsError, TimeoutError):
        async with asyncio.timeout(DRAWING_SECONDS):
            places = await places_for(service, status.run_id)
            changes = await _changes(service, status, places) if status.reused_steps else []
            return changes or await asyncio.to_thread(draw, places, paths, MOST_THUMBNAILS, THUMBNAIL_SIDE)
    return []


async def _changes(service: Service, status: RunStatus, places: Places) -> list[Picture]:
    run = await service.store.find(status.run_id)
    if not (earlier_id := (await zero_of(service, run)).get("from_run")):
        return []
    with suppress(*_CANNOT_BE_DRAWN):  # the earlier run may have been pruned
        earlier = await service.store.find(earlier_id)
        ends = await _events(service, earlier, EventType.RUN_SUCCEEDED, ("results",))
        before = [path for end in ends for path in pictures_named(end["results"])]
        pairs = zip(pictures_named(status.results), before, strict=False)
        pages = _changed_pages(places, await places_for(service, earlier_id), list(pairs))
        if changed := await asyncio.to_thread(lambda: list(islice(pages, MOST_THUMBNAILS))):
            return changed
    steps = [each for each in await _events(service, run, EventType.SUCCESS) if not each.get("reused")]
    made = pictures_named([str(places.workspace / file["path"]) for each in steps for file in each.get("files", ())])
    # The earliest are the parts that were made again; the later ones are put together from them.
    parts = [path for path in made if path not in pictures_named(status.results)] or made
    pictures = await asyncio.to_thread(draw, places, parts, MOST_THUMBNAILS, CHANGE_SIDE) if parts else []
    return [replace(each, label=f"Made again: {Path(each.path).name}") for each in pictures]


async def _events(service: Service, run: RunRow, type: str, restore: tuple[str, ...] = ()) -> list[dict[str, Any]]:
    workspace, after = service.home.workspace(run.run_id), run.view.plan_seq
    found = await service.store.db.call(select_events, run.number, workspace, after, 10_000, restore, [type])
    return [each.payload for each in found]


def _changed_pages(places: Places, earlier: Places, pairs: list[tuple[str, str]]) -> Iterator[Picture]:
    for name, old_name in pairs:
        if not (name.lower().endswith(".pdf") and old_name.lower().endswith(".pdf")):
            continue
        path, old = places.existing_file(name), earlier.existing_file(old_name)
        now, before = (_views(each, MOST_PAGES_COMPARED, COMPARED_SIDE) for each in (path, old))
        for (place, jpeg), was in zip_longest(now, before[: len(now)]):
            if (place, jpeg) != was:
                (page,) = views(path, measure(path), count=1, side=CHANGE_SIDE, at=int(place.split()[-1]))
                yield Picture(name, as_jpeg(page.picture, JPEG_QUALITY), f"Changed: {path.name} {place}")


def _views(path: Path, count: int, side: int) -> list[tuple[str, bytes]]:
    found = path.stat()
    return _remembered_views(path, count, side, found.st_mtime_ns, found.st_size)


@lru_cache(maxsize=32)
def _remembered_views(path: Path, count: int, side: int, *_stamp: int) -> list[tuple[str, bytes]]:
    info = measure(path)
    poster = count == 1 and info.kind == "video"
    found = views(path, info, count=POSTER_FRAMES if poster else count, side=side) if is_visible(info) else []
    drawn = [(view.place, as_jpeg(view.picture, JPEG_QUALITY)) for view in found]
    # The middle of a film is often a fade between two scenes. The frame that packs worst has the most to see.
    return [max(drawn, key=lambda each: len(each[1]))] if poster and drawn else drawn
