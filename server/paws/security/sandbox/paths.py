"""How paths lie within one another, and which links lead to them."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def inside(path: Path, folder: Path) -> bool:
    """As `is_relative_to`, which is too slow for every pair of a hundred paths."""
    return path.parts[: len(folder.parts)] == folder.parts


def covered(path: Path, by: Iterable[Path], closed: Sequence[Path] = ()) -> bool:
    """Whether `path` is one of `by`, or lies in one with nothing closed in between."""
    around = [shut for shut in closed if inside(path, shut)]
    return any(inside(path, folder) and all(inside(folder, shut) for shut in around) for folder in by)


def links_on_the_way(path: Path) -> Iterator[Path]:
    """`path` must exist, so that its links do not loop."""
    reached = Path(path.anchor)
    for part in path.parts[1:]:
        reached = reached.parent if part == ".." else reached / part
        if reached.is_symlink():
            yield reached
            yield from links_on_the_way(reached.parent / reached.readlink())
            reached = reached.resolve()
