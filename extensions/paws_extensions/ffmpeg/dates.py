"""When a photo or video was taken, as the camera wrote it. The file's own dates only tell when it was copied."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from paws_common.media.measures import MediaInfo
from paws_common.media.readers import DEMUXERS, open_picture, open_streams

UNSET_UNTIL = 1971  # A recorder with no clock writes the first day of 1904 or 1970.


def date_taken(path: Path, info: MediaInfo) -> str | None:
    """ISO text, with an offset if the file gives one."""
    if info.format in DEMUXERS:
        with open_streams(path, info.format) as container:
            tags = {name.lower(): value for name, value in container.metadata.items()}
        # An iPhone's own tag has the local time, and survives an export.
        times = _times(tags.get(name, "") for name in ("com.apple.quicktime.creationdate", "creation_time"))
        times = [time for time in times if time.year >= UNSET_UNTIL]
    else:
        times = _times(_exif_times(path, info.format)) if info.kind == "picture" and info.format != "svg" else []
    return times[0].isoformat(timespec="seconds") if times else None


def _exif_times(path: Path, format: str) -> list[str]:
    from PIL.ExifTags import IFD, Base

    with open_picture(path, format) as picture:
        exif = picture.getexif()
        tags = {tag: str(value).strip("\0 ") for tag, value in {**exif, **exif.get_ifd(IFD.Exif)}.items()}
    times = []
    for time, zone in (
        (Base.DateTimeOriginal, Base.OffsetTimeOriginal),
        (Base.DateTimeDigitized, Base.OffsetTimeDigitized),
        (Base.DateTime, Base.OffsetTime),
    ):
        written = re.sub(r"^(\d{4})[:/](\d\d)[:/]", r"\1-\2-", tags.get(time, ""))
        times += [written + tags.get(zone, ""), written] if written else []
    return times


def _times(texts: Iterable[str]) -> list[datetime]:
    times = []
    for text in texts:
        with suppress(ValueError):
            times.append(datetime.fromisoformat(text))
    return times
