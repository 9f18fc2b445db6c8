"""Checks of what a run left behind. None looks at how the plan was written."""

import csv
import json
import math
import subprocess
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from benchmarks.planner.cases import Check, Outcome
from benchmarks.planner.fixtures import Colour, git
from paws_common.media.content import is_silent
from paws_common.media.measures import MediaInfo, measure
from paws_common.media.readers import open_pdf, open_streams
from paws_common.media.views import views
from paws_schemas.errors import PawsError

SLACK_SECONDS = 0.35
SLACK_LEVELS = 45


def same(found: Any, wanted: Any) -> bool:
    """Numbers may differ by rounding, and texts by the white space round them."""
    if isinstance(wanted, dict):
        return (
            isinstance(found, dict) and found.keys() == wanted.keys() and all(same(found[k], wanted[k]) for k in wanted)
        )
    if isinstance(wanted, list):
        return isinstance(found, list) and len(found) == len(wanted) and all(map(same, found, wanted))
    if type(wanted) in (int, float):
        return type(found) in (int, float) and math.isclose(found, wanted, abs_tol=0.005)
    return type(found) is type(wanted) and (found.strip() if isinstance(found, str) else found) == wanted


def results(**wanted: Any) -> Check:
    def check(outcome: Outcome) -> Iterator[str]:
        for name, value in wanted.items():
            yield from _compare(f"result {name}", outcome.results.get(name), value)

    return check


def result_where(name: str, wanted: str, holds: Callable[[Any], bool]) -> Check:
    def check(outcome: Outcome) -> Iterator[str]:
        if name not in outcome.results or not holds(outcome.results[name]):
            yield f"result {name} is {outcome.results.get(name)!r}, not {wanted}"

    return check


def result_containing(name: str, *parts: str) -> Check:
    return result_where(
        name, f"text with {parts}", lambda text: isinstance(text, str) and all(p in text for p in parts)
    )


def approvals(count: int) -> Check:
    return lambda outcome: _compare("the number of approvals", outcome.approvals, count)


def failure_says(words: str) -> Check:
    def check(outcome: Outcome) -> Iterator[str]:
        if words not in outcome.trouble:
            yield f"the run ended with {outcome.trouble!r}, not {words!r}"

    return check


def lines(name: str, *wanted: str) -> Check:
    return _file(name, lambda path: [line for line in _text(path).splitlines() if line.strip()], list(wanted))


def mentions(name: str, *parts: str) -> Check:
    return _file(name, lambda path: [part for part in parts if part in _text(path)], list(parts))


def json_file(name: str, wanted: Any) -> Check:
    return _file(name, lambda path: json.loads(_text(path)), wanted)


def table(name: str, *wanted: list[Any]) -> Check:
    """The header, then the rows."""

    def cell(text: str) -> str | float:
        try:
            return float(text)
        except ValueError:
            return text

    return _file(name, lambda path: [[*map(cell, row)] for row in csv.reader(_text(path).splitlines())], list(wanted))


def folder(name: str, *wanted: str) -> Check:
    return _file(name, lambda path: sorted(child.name for child in path.iterdir()), sorted(wanted))


def absent(name: str) -> Check:
    return _file(name, Path.exists, False)


def media(name: str, *, seconds: float | None = None, sound: bool | None = None, **wanted: Any) -> Check:
    """`wanted` holds fields of MediaInfo."""

    def read(path: Path) -> dict[str, Any]:
        info = measure(path)
        found = {field: getattr(info, field) for field in wanted}
        if seconds is not None:
            found["seconds"] = seconds if abs((info.duration or 0) - seconds) <= SLACK_SECONDS else info.duration
        if sound is not None:
            found["sound"] = not is_silent(path, info)[0]
        return found

    stated = {field: value for field, value in {"seconds": seconds, "sound": sound}.items() if value is not None}
    return _file(name, read, wanted | stated)


def shows(name: str, *wanted: Colour, at: tuple[float, float] = (0.5, 0.5)) -> Check:
    """The colour at one spot of a picture, or of a video in each equal part of its length."""

    def read(path: Path) -> list[list[int]]:
        found = [_colour(view.picture, at) for view in views(path, measure(path), count=len(wanted), side=400)]
        return [[*(want if _alike(seen, want) else seen)] for seen, want in zip(found, wanted, strict=False)]

    return _file(name, read, [list(colour) for colour in wanted])


def includes_colours(name: str, *wanted: Colour) -> Check:
    def read(path: Path) -> list[bool]:
        picture = views(path, measure(path), count=1, side=100)[0].picture.convert("RGB")
        seen = [colour for count, colour in picture.getcolors(10_000) or () if count > 20]
        return [any(_alike(colour, want) for colour in seen) for want in wanted]

    return _file(name, read, [True] * len(wanted))


def has_subtitle_track(name: str) -> Check:
    def read(path: Path) -> bool:
        with open_streams(path, measure(path).format) as container:
            return bool(container.streams.subtitles)

    return _file(name, read, True)


def book(name: str, *wanted: str) -> Check:
    """A PDF or an EPUB, as its name says, with these words in this order."""

    def read(path: Path) -> list[str]:
        info = measure(path)
        rest, found = " ".join(_book_text(path, info).split()), [info.format]
        for words in wanted:
            _, present, rest = rest.partition(words)
            found.append(present)
        return found

    return _file(name, read, [Path(name).suffix[1:], *wanted])


def git_says(command: str, *wanted: str) -> Check:
    """The lines that git prints in the run's copy of the repository."""

    def check(outcome: Outcome) -> Iterator[str]:
        copies = [path.parent for path in outcome.workspace.rglob(".git")]
        try:
            found = git(copies[0], *command.split()).splitlines() if copies else None
        except subprocess.CalledProcessError as error:
            found = error.stderr
        yield from _compare(f"git {command}", found, list(wanted))

    return check


def _compare(what: str, found: Any, wanted: Any) -> Iterator[str]:
    if not same(found, wanted):
        yield f"{what} is {found!r:.300}, not {wanted!r}"


def _file(name: str, read: Callable[[Path], Any], wanted: Any) -> Check:
    def check(outcome: Outcome) -> Iterator[str]:
        try:
            found = read(outcome.workspace / name)
        except (OSError, ValueError, PawsError, zipfile.BadZipFile) as error:
            yield f"{name} cannot be read: {error}"
        else:
            yield from _compare(name, found, wanted)

    return check


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig")


def _colour(picture: Any, at: tuple[float, float]) -> Sequence[int]:
    return list(picture.convert("RGB").getpixel((int(picture.width * at[0]), int(picture.height * at[1]))))


def _alike(seen: Any, wanted: Colour) -> bool:
    return all(abs(one - other) <= SLACK_LEVELS for one, other in zip(seen, wanted, strict=True))


def _book_text(path: Path, info: MediaInfo) -> str:
    if info.format == "pdf":
        with open_pdf(path) as document:
            return " ".join(page.get_textpage().get_text_range() for page in document)
    with zipfile.ZipFile(path) as archive:
        return " ".join(archive.read(name).decode("utf-8") for name in archive.namelist() if name.endswith("html"))
