"""Answers a plan's questions about a file. All of it blocks, so call it in a thread, with a confined path."""

import heapq
import os
from collections.abc import Callable
from pathlib import Path

from paws.runtime import table_facts
from paws_common.media.content import is_blank, is_silent
from paws_common.media.formats import KIND_OF, BrokenMedia, MediaError, file_size, read_text, sniff
from paws_common.media.integrity import check_not_cut_off, decode_whole
from paws_common.media.measures import MediaInfo, measure, stored_duration
from paws_common.media.readers import DEMUXERS
from paws_common.media.views import is_visible
from paws_common.text import in_units, truncate
from paws_schemas.facts import Fact, FileQuery

EXCERPT_LINES = 6
EXCERPT_LINE_LENGTH = 160
HEADING_LENGTH = 700
LISTED_NAMES = 12
_SMALL_BYTES = 65_536

_SPELLINGS = {
    "jpeg": "jpg",
    "tif": "tiff",
    "heif": "heic",
    "text": "txt",
    "markdown": "md",
    "htm": "html",
    "wave": "wav",
    "gzip": "gz",
    "ndjson": "jsonl",
    "m4v": "mp4",
    "opus": "ogg",
}
_KIND_NAMES = {"image": "picture", "picture": "picture", "video": "video", "audio": "audio", "sound": "audio"}
_ALSO = {"webm": "mkv", "m4a": "mp4", "epub": "zip", "docx": "zip", "xlsx": "zip", "pptx": "zip"}
# Their headers hold no length, so FFmpeg guesses one from the bit rate.
_GUESSED_LENGTH = ("mp3", "aac")


def inspect_file(query: FileQuery, path: Path) -> Fact:
    try:
        return _format(path, query.format) if query.aspect == "format" else _ASPECTS[query.aspect](path)
    except MediaError as error:
        return Fact(error=str(error))
    except OSError as error:
        return Fact(error=f"{path} cannot be read: {error.strerror}.")


def describe_file(path: Path) -> str:
    """For a planner: what the file or folder is, and how it begins."""
    try:
        if path.is_dir():
            return _describe_folder(path)
        size = in_units(file_size(path))
        if path.suffix.lower() in table_facts.SUFFIXES and (tables := table_facts.describe_tables(path)):
            return f"{path.suffix[1:].lower()} file, {size}\n{tables}"
        try:
            info = measure(path)
        except MediaError as error:
            return f"{sniff(path)} file, {size}. {error.message}"
        if info.kind != "text":
            return ", ".join([_what(info), size, *_measures(info)])
        lines = read_text(path, _SMALL_BYTES).strip().splitlines()
    except MediaError as error:
        return error.message
    except OSError as error:
        return f"It cannot be read: {error.strerror}."
    excerpt = [truncate(line, EXCERPT_LINE_LENGTH) for line in lines[:EXCERPT_LINES]]
    if lines and path.suffix.lower() in (".csv", ".tsv"):
        excerpt[0] = truncate(lines[0], HEADING_LENGTH)
    return "\n".join([f"{_what(info)}, {size}, beginning:", *excerpt, *["…"] * (len(lines) > EXCERPT_LINES)])


def _exists(path: Path) -> Fact:
    found = os.path.exists(path)
    return Fact(found, f"{path.name} exists" if found else f"there is no file at {path}")


def _empty(path: Path) -> Fact:
    if path.is_dir():
        count = len(os.listdir(path))
        return Fact(count == 0, f"the folder {path.name} has {count} entries")
    size, format = file_size(path), sniff(path)
    if size < _SMALL_BYTES and format == "txt" and not read_text(path).strip():
        return Fact(True, f"{path.name} holds only white space")
    if size < _SMALL_BYTES and format == "wav" and _is_bare_wav_header(path.read_bytes()):
        return Fact(True, f"{path.name} has a header, but no sound")
    return Fact(size == 0, f"{path.name} has {size:,} bytes")


def _is_bare_wav_header(data: bytes) -> bool:
    _, found, rest = data.partition(b"data")
    return not found or len(rest) <= 4


def _size(path: Path) -> Fact:
    size = file_size(path)
    return Fact(size, f"{path.name} has {size:,} bytes")


def _duration(path: Path) -> Fact:
    info = _measure_whole(path)
    seconds = stored_duration(path, info.format) if info.format in _GUESSED_LENGTH else info.duration
    if seconds is None:
        return _not_applicable(path, info, "has no duration")
    return Fact(seconds, f"{path.name} lasts {seconds:g} seconds")


def _side(path: Path, side: str) -> Fact:
    info = _measure_whole(path)
    if info.width is None:
        return _not_applicable(path, info, f"has no {side}")
    return Fact(getattr(info, side), f"{path.name} is {info.width} by {info.height} pixels")


def _blank(path: Path) -> Fact:
    info = _measure_whole(path)
    if info.kind == "text" or info.size == 0:
        return _empty(path)
    if not is_visible(info):
        return _not_applicable(path, info, "has nothing to look at")
    blank, detail = is_blank(path, info)
    return Fact(blank, f"{path.name} {detail}")


def _silent(path: Path) -> Fact:
    info = _measure_whole(path)
    if info.size == 0:
        return _empty(path)
    if info.format not in DEMUXERS:
        return _not_applicable(path, info, "has nothing to listen to")
    silent, detail = is_silent(path, info)
    return Fact(silent, f"{path.name} {detail}")


def _format(path: Path, name: str) -> Fact:
    name = name.lower().lstrip(".")
    wanted = _SPELLINGS.get(name, name)
    if wanted not in KIND_OF and wanted not in _KIND_NAMES:
        return Fact(error=f"PAWS does not know the format {name!r}. It knows: {', '.join([*KIND_OF, *_KIND_NAMES])}.")
    found = sniff(path)
    try:
        read_as = _how_to_read(path, found, wanted)
        if read_as is None:
            return Fact(False, f"{path.name} is not {name}: {_found_instead(path, found)}")
        decode_whole(path, read_as)
    except BrokenMedia as error:
        return Fact(False, error.message.rstrip("."))
    return Fact(True, f"{path.name} is {name}, and decodes to its end")


def _how_to_read(path: Path, found: str, wanted: str) -> str | None:
    """The format to decode the file in, or None if it plainly is not what is wanted."""
    if wanted in (found, _ALSO.get(found)):
        return found
    if wanted in _KIND_NAMES:
        kind = measure(path).kind if found in DEMUXERS else KIND_OF.get(found)
        return found if kind == _KIND_NAMES[wanted] else None
    if (found, wanted) == ("mp4", "m4a"):
        return found if measure(path).kind == "audio" else None
    if wanted in ("csv", "tsv"):
        return wanted if found == "txt" else None
    return wanted if KIND_OF[wanted] == "text" and (KIND_OF.get(found) == "text" or found == "svg") else None


def _found_instead(path: Path, found: str) -> str:
    if KIND_OF.get(found) == "text":
        # Often a service's error message, saved under the name of a picture.
        return f"it is text that begins {read_text(path, _SMALL_BYTES).strip()[:80]!r}"
    return {"empty": "it has 0 bytes", "unknown": "its content is of no known format"}.get(found, f"it is {found}")


def _measure_whole(path: Path) -> MediaInfo:
    check_not_cut_off(path, sniff(path))
    return measure(path)


def _not_applicable(path: Path, info: MediaInfo, lack: str) -> Fact:
    return Fact(error=f"{path.name} {lack}: {_found_instead(path, info.format)}.")


def _what(info: MediaInfo) -> str:
    names = {"empty": "empty file", "unknown": "binary file", "txt": "text"}
    return names.get(info.format, f"{info.format} {'file' if info.kind == 'other' else info.kind}")


def _measures(info: MediaInfo) -> list[str]:
    stated = [
        (info.width, f"{info.width}x{info.height}"),
        (info.duration is not None, f"{info.duration or 0:g} seconds"),
        (info.frame_rate, f"{info.frame_rate or 0:g} frames a second"),
        (info.kind == "video", "with sound" if info.has_audio else "no sound"),
        (info.pages, f"{info.pages} page{'' if info.pages == 1 else 's'}"),
    ]
    return [words for applies, words in stated if applies]


def _describe_folder(path: Path) -> str:
    with os.scandir(path) as entries:
        names = [entry.name + "/" * entry.is_dir(follow_symlinks=False) for entry in entries]
    kind = "git repository" if {".git", ".git/"} & set(names) else "folder"
    visible = [name for name in names if not name.startswith(".")]
    if not visible:
        return f"empty {kind}"
    listed = ", ".join(heapq.nsmallest(LISTED_NAMES, visible)) + ", …" * (len(visible) > LISTED_NAMES)
    # Files in one folder tend to be alike, so the first table shows a planner the columns of all.
    tables = [
        path / name
        for name in visible
        if name.lower().endswith((".csv", ".tsv", ".json", ".jsonl", *table_facts.SUFFIXES))
    ]
    sample = min((table for table in tables if not table.is_symlink()), default=None)
    return f"{kind} of {len(visible)}: {listed}" + (f"\n{sample.name}: {describe_file(sample)}" if sample else "")


_ASPECTS: dict[str, Callable[[Path], Fact]] = {
    "exists": _exists,
    "empty": _empty,
    "size": _size,
    "duration": _duration,
    "width": lambda path: _side(path, "width"),
    "height": lambda path: _side(path, "height"),
    "blank": _blank,
    "silent": _silent,
}
