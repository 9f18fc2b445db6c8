"""The names of finished files, and the records that describe them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from anyio import to_thread
from pydantic import Field

from paws_common.media.measures import measure
from paws_common.places import FileRecord, file_record
from paws_extensions.kit.serving import places
from paws_schemas.errors import UsageError

Output = Annotated[str, Field(description="File name to write. A name that is taken gets -2, -3 and so on.")]


class PictureFile(FileRecord):
    width: int
    height: int


class SoundFile(FileRecord):
    duration: float


class VideoFile(PictureFile):
    duration: float


def output_name(output: str, suffixes: Sequence[str]) -> str:
    """`output`, with the first of `suffixes` added if it has none. Refuses before any work is done."""
    suffix = places().writable(output).suffix.lower()
    if suffix in suffixes:
        return output
    if suffix[1:].isalnum() and not suffix[1:].isdigit():
        raise UsageError(
            "output_kind", f"This tool cannot write a {suffix} file.", f"End the name with {', '.join(suffixes)}."
        )
    return output + suffixes[0]


async def measured(path: Path) -> dict[str, object]:
    """The fields of any of the records above, read from the finished file."""
    info = await to_thread.run_sync(measure, path)
    return {**file_record(path).model_dump(), "width": info.width, "height": info.height, "duration": info.duration}
