"""A book's text and pictures, made ready for either format."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from anyio import to_thread
from pydantic import BaseModel, ConfigDict, Field

from paws_extensions.kit.serving import places
from paws_extensions.kit.studio.lettering import printable
from paws_extensions.kit.studio.pictures import flattened, upright_picture
from paws_schemas.errors import UsageError

LONGEST_SIDE = 3000  # Pixels: 300 to the inch across a page.


class Page(BaseModel):
    model_config = ConfigDict(extra="forbid")

    image: str | None = Field(default=None, description="Path of the page's picture.")
    text: str = Field(default="", description="Plain text, shown as typed. A blank line starts a paragraph.")
    heading: str = Field(default="", description="A title above the text.")
    alt: str = Field(default="", description="What the picture shows, for readers who cannot see it.")


class Plate(BaseModel):
    """A picture in the scratch folder."""

    file: str
    width: int
    height: int
    alt: str


class Leaf(BaseModel):
    plate: Plate | None
    heading: str
    paragraphs: list[list[str]]
    """Each as its lines."""


class Manuscript(BaseModel):
    title: str
    subtitle: str
    author: str
    language: str
    cover: Plate | None
    leaves: list[Leaf]


class Plates:
    """Copies pictures into `folder` as JPEG, each once however often it appears."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._made: dict[Path, Plate] = {}

    async def of(self, image: str | None, alt: str) -> Plate | None:
        if not image:
            return None
        path = places().existing_file(image)
        if path not in self._made:
            self._made[path] = await to_thread.run_sync(self._copy, path)
        return self._made[path].model_copy(update={"alt": printable(alt)})

    def _copy(self, path: Path) -> Plate:
        picture = flattened(upright_picture(path))
        picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        name = f"picture-{len(self._made) + 1}.jpg"
        picture.save(self._folder / name, quality=90, subsampling=0, icc_profile=picture.info.get("icc_profile"))
        return Plate(file=name, width=picture.width, height=picture.height, alt="")


async def leaves_of(pages: Sequence[Page], plates: Plates, report: Callable[[int], Awaitable[None]]) -> list[Leaf]:
    leaves = []
    for number, page in enumerate(pages, 1):
        try:
            plate = await plates.of(page.image, page.alt)
        except UsageError as error:
            raise UsageError(error.code, f"Page {number}: {error.message}", error.hint) from error
        text = "\n".join(line.strip() for line in printable(page.text).split("\n"))
        paragraphs = [block.strip().split("\n") for block in text.split("\n\n") if block.strip()]
        leaf = Leaf(plate=plate, heading=printable(page.heading), paragraphs=paragraphs)
        if not (plate or paragraphs or leaf.heading):
            raise UsageError("page_empty", f"Page {number} has neither a picture nor text.", "Fill it or leave it out.")
        leaves.append(leaf)
        await report(number)
    return leaves
