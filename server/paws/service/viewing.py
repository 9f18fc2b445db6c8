"""The verb `view`: one picture, page or frame of a file that a run may read."""

import asyncio
import math
import os
from pathlib import Path

from paws.runtime.files import places_of
from paws.security.masking import Masker
from paws.service.core import Service
from paws.service.pictures import Picture, places_for
from paws_common.media.formats import read_text
from paws_common.media.measures import MediaInfo, measure
from paws_common.media.views import as_jpeg, is_visible, views
from paws_schemas.errors import UsageError
from paws_schemas.replies import FileView

SIDE = 1280
PAGE_CHARACTERS = 8000  # twice this, once escaped, still fits a reply


async def view_file(
    service: Service, path: str, run_id: str | None = None, page: int | None = None, seconds: float | None = None
) -> tuple[FileView, list[Picture]]:
    """Without `run_id`, the path must lie in a granted folder or in some run's workspace."""
    real, workspaces = Path(os.path.realpath(os.path.expanduser(path.replace("\0", "")))), service.home.workspaces
    if not run_id and not os.path.isabs(os.path.expanduser(path)):
        raise UsageError("path_invalid", f"{path[:200]!r} is not a full path.", "Give the run_id of its workspace.")
    if not run_id and workspaces in real.parents:
        run_id = real.relative_to(workspaces).parts[0]
    async with service.runner.setup() as setup:
        places = await places_for(service, run_id) if run_id else places_of(setup, workspaces / "none")
        return await asyncio.to_thread(lambda: _view(places.existing_file(path), page, seconds, setup.masker))


def _view(path: Path, page: int | None, seconds: float | None, masker: Masker) -> tuple[FileView, list[Picture]]:
    info = measure(path)
    if seconds is not None and info.kind != "video":
        raise UsageError("bad_argument", f"{path.name} is {info.format}, not a video.", "Leave out `seconds`.")
    if info.kind == "text":
        return _text_page(path, masker.text(read_text(path)), page), []
    if not is_visible(info):
        raise UsageError("not_a_picture", f"{path.name} is {info.format}, not a picture, a video, a PDF or a text.")
    (view,) = views(path, info, count=1, side=SIDE, at=_place(path, info, page, seconds))
    label = f"{path.name} {view.place}".strip()
    about = {"width": info.width, "height": info.height, "pages": info.pages, "duration": info.duration}
    reply = FileView(path=str(path), format=info.format, shown=label, next="The picture follows.", **about)
    return reply, [Picture(str(path), as_jpeg(view.picture), label)]


def _place(path: Path, info: MediaInfo, page: int | None, seconds: float | None) -> float | None:
    if info.kind != "video":
        return _checked_page(path, page, info.pages or 1)
    if page is not None:
        raise UsageError("bad_argument", f"{path.name} is a video, and has no pages.", "Give `seconds`.")
    if seconds is not None and not 0 <= seconds <= (info.duration or math.inf):
        raise UsageError("bad_argument", f"{path.name} lasts {info.duration:g} seconds.", "Give a time within it.")
    return seconds


def _text_page(path: Path, text: str, page: int | None) -> FileView:
    # A character outside ASCII takes six in JSON.
    size = PAGE_CHARACTERS if len(ascii(text)) < 1.3 * len(text) else PAGE_CHARACTERS // 5
    pages = max(1, math.ceil(len(text) / size))
    page = _checked_page(path, page, pages)
    advice = f"Call view_file with page={page + 1} for more." if page < pages else "That is the end of the text."
    shown, part = f"{path.name} page {page}", text[(page - 1) * size : page * size]
    return FileView(path=str(path), format="text", shown=shown, pages=pages, text=part, next=advice)


def _checked_page(path: Path, page: int | None, pages: int) -> int:
    if page is not None and not 1 <= page <= pages:
        message = f"{path.name} has {pages} page{'s' * (pages > 1)}, and so no page {page}."
        raise UsageError("bad_argument", message, "Pages are counted from 1.")
    return page or 1
