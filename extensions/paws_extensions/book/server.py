"""The tools of the `book` extension."""

import shutil
from pathlib import Path
from typing import Annotated, Any

import anyio
from anyio import to_thread
from mcp.server.mcpserver import Context
from pydantic import Field

from paws_common.places import FileRecord, file_record
from paws_extensions.book.epub import write_epub
from paws_extensions.book.manuscript import Manuscript, Page, Plates, leaves_of
from paws_extensions.kit.serving import CREATES, Extension, places
from paws_extensions.kit.studio.children import scratch_folder
from paws_extensions.kit.studio.lettering import printable
from paws_extensions.kit.studio.outputs import Output, output_name
from paws_extensions.kit.studio.typesetting import typeset
from paws_schemas.errors import UsageError

server = Extension("book", "Binds pictures and text into an illustrated book, as PDF or EPUB.")

Title = Annotated[str, Field(max_length=300, description="Shown on the cover.")]
Pages = Annotated[list[Page], Field(min_length=1, max_length=2000, description="In order, each {image, text}.")]
Credit = Annotated[str, Field(max_length=300, description="Shown under the title.")]
Cover = Annotated[str | None, Field(description="Path of the cover's picture; the book's first if unsaid.")]
Language = Annotated[str, Field(pattern="^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*$", description="Such as en or pt-BR.")]


class Book(FileRecord):
    pages: int = Field(description="Numbered pages; the cover is not counted.")


async def _manuscript(
    context: Context[Any, Any], folder: Path, pages: list[Page], cover: str | None, language: str, *credits: str
) -> Manuscript:
    title, subtitle, author = map(printable, credits)
    if not title:
        raise UsageError("title_empty", "The book has no title.", "Give one for its cover.")
    plates = Plates(folder)
    leaves = await leaves_of(pages, plates, lambda done: context.report_progress(done, len(pages) + 1, f"Page {done}"))
    plate = await plates.of(cover, title) or next((leaf.plate for leaf in leaves if leaf.plate), None)
    return Manuscript(title=title, subtitle=subtitle, author=author, language=language, cover=plate, leaves=leaves)


@server.tool(annotations=CREATES)
async def make_pdf(
    context: Context[Any, Any],
    title: Title,
    pages: Pages,
    output: Output = "book.pdf",
    subtitle: Credit = "",
    author: Credit = "",
    cover: Cover = None,
    language: Language = "en",
) -> Book:
    """Typeset an illustrated book as a PDF, with a cover and page numbers. Long text runs on to a further page."""
    with places().new_file(output_name(output, [".pdf"])) as draft, scratch_folder() as folder:
        book = await _manuscript(context, folder, pages, cover, language, title, subtitle, author)
        sheets = await typeset(Path(__file__).with_name("picture_book.typ"), book.model_dump(), folder, "book.pdf")
        shutil.move(folder / "book.pdf", draft.path)
    return Book(**file_record(draft.path).model_dump(), pages=sheets - 1)


@server.tool(annotations=CREATES)
async def make_epub(
    context: Context[Any, Any],
    title: Title,
    pages: Pages,
    output: Output = "book.epub",
    subtitle: Credit = "",
    author: Credit = "",
    cover: Cover = None,
    language: Language = "en",
) -> Book:
    """Bind an illustrated book as an EPUB for e-readers, with a cover and a list of pages."""
    with places().new_file(output_name(output, [".epub"])) as draft, scratch_folder() as folder:
        book = await _manuscript(context, folder, pages, cover, language, title, subtitle, author)
        await to_thread.run_sync(write_epub, book, folder, draft.path)
        await anyio.lowlevel.checkpoint()  # A call that was cancelled meanwhile leaves no file.
    return Book(**file_record(draft.path).model_dump(), pages=len(pages))
