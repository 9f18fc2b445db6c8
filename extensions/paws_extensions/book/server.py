"""The tools of the `book` extension."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import anyio
from anyio import to_thread
from mcp.server.mcpserver import Context
from pydantic import Field

from paws_common.places import FileRecord, file_record
from paws_extensions.book.design import INCH, Design, font_families, ink_for, length, trim_of
from paws_extensions.book.epub import write_epub
from paws_extensions.book.manuscript import Layout, Page, manuscript, on_page
from paws_extensions.book.pdf import PAGE_THICKNESS, Press, finish
from paws_extensions.book.plates import Plates
from paws_extensions.kit.serving import CREATES, Extension, places
from paws_extensions.kit.studio.children import scratch_folder
from paws_extensions.kit.studio.framing import Focus
from paws_extensions.kit.studio.outputs import Output, output_name
from paws_extensions.kit.studio.pictures import colour

MOST_WARNINGS = 20

server = Extension("book", "Binds pictures and text into a picture book or photo book: PDF, also for print, or EPUB.")

Title = Annotated[str, Field(max_length=300, description="Shown on the cover.")]
Pages = Annotated[list[Page], Field(min_length=1, max_length=2000, description="In order, each {image, text}.")]
Credit = Annotated[str, Field(max_length=300, description="Shown under the title.")]
Cover = Annotated[str | None, Field(description="Path of the cover's picture; the book's first if unsaid.")]
Language = Annotated[str, Field(pattern="^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*$", description="Such as en or pt-BR.")]


class Book(FileRecord):
    pages: int = Field(description="Numbered pages; the cover is not counted.")


class PrintCover(FileRecord):
    spine_inches: float


class PdfBook(Book):
    cover: PrintCover | None = Field(description="With separate_cover.")
    warnings: list[str] = Field(description="What would not print well, such as a picture under 300 ppi.")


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
    size: Annotated[
        str, Field(description='Trim size, such as "8.5x8.5in", "210x297mm" or "a4 landscape".')
    ] = "10x8in",
    bleed: Annotated[str | float, Field(description='For print, such as "0.125in" or "3mm".')] = 0,
    layout: Annotated[
        Layout, Field(description="full: the picture fills the page. framed: whole photos with a caption.")
    ] = "auto",
    separate_cover: Annotated[
        bool, Field(description="For print: back, spine and front in a second PDF, and a title page in the first.")
    ] = False,
    spine: Annotated[str | float | None, Field(description="Its width; if unsaid, 0.00225in a page.")] = None,
    back_text: Annotated[str, Field(description="For the back of a separate cover.")] = "",
    page_multiple: Annotated[
        int, Field(ge=1, le=32, description="With a separate cover, blank pages fill up to a multiple of this.")
    ] = 2,
    inside_bleed: Annotated[bool, Field(description="False for no bleed at the binding, as KDP asks.")] = True,
    cover_focus: Annotated[Focus | None, Field(description="The point of the cover's picture to keep.")] = None,
    font: Annotated[str, Field(description='"serif", "sans", an installed font or a font file.')] = "serif",
    heading_font: Annotated[str | None, Field(description="For the title and headings.")] = None,
    paper_color: Annotated[str, Field(description="Such as white or #fbf6ea.")] = "#fbf6ea",
    text_color: Annotated[str | None, Field(description="If unsaid, dark or light to suit the paper.")] = None,
    accent_color: Annotated[str, Field(description="Of headings and page numbers.")] = "#b4552d",
    cover_color: Annotated[str, Field(description="Behind the title.")] = "#161b38",
    page_numbers: Annotated[bool, Field(description="Whether to print them.")] = True,
) -> PdfBook:
    """Typeset a picture book or photo book as a PDF of any size, with a cover and page numbers; for print, with bleed
    and a separate cover. Long text runs on to a further page."""
    name, trim = output_name(output, [".pdf"]), trim_of(size, bleed)
    stated = None if spine is None else length(spine, "spine", most_inches=4)
    book = manuscript(pages, cover, cover_focus, language, title, subtitle, author)
    with scratch_folder() as folder, ExitStack() as files:
        fonts = [await to_thread.run_sync(font_families, each, folder) for each in (font, heading_font or font)]
        colours = (paper_color, text_color or ink_for(paper_color), accent_color, cover_color, ink_for(cover_color))
        paper, ink, accent, behind, cover_ink = map(colour, colours)
        press = Press(
            book, Design(trim, fonts[0], fonts[1], paper, ink, accent, behind, cover_ink, page_numbers), folder
        )
        made = await press.set_pages(
            layout, not separate_cover, page_multiple, lambda done: _report(context, done, len(pages))
        )
        draft, wrapped = files.enter_context(places().new_file(name)), None
        bound = None if inside_bleed else "right" if book.direction == "rtl" else "left"
        sheets = await to_thread.run_sync(finish, made, draft.path, trim.bleed, bound)
        width = sheets * PAGE_THICKNESS if stated is None else stated
        if separate_cover:
            made = await press.set_cover(width, back_text)
            wrapped = files.enter_context(places().new_file(Path(name).with_stem(f"{Path(name).stem}-cover")))
            await to_thread.run_sync(finish, made, wrapped.path, trim.bleed)
        await anyio.lowlevel.checkpoint()  # A call that was cancelled meanwhile leaves no file.
    warnings = press.plates.warnings
    if separate_cover and not trim.bleed:
        warnings.insert(0, 'There is no bleed, so cutting may leave white edges. Most printers ask for "0.125in".')
    if not separate_cover and (back_text or stated is not None):
        warnings.insert(0, "back_text and spine are not used without separate_cover.")
    if len(warnings) > MOST_WARNINGS:
        warnings[MOST_WARNINGS:] = [f"There are {len(warnings) - MOST_WARNINGS} more warnings like these."]
    return PdfBook(
        **dict(file_record(draft.path)),
        pages=sheets if separate_cover else sheets - 1,
        cover=wrapped and PrintCover(**dict(file_record(wrapped.path)), spine_inches=round(width / INCH, 4)),
        warnings=warnings,
    )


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
        book = manuscript(pages, cover, None, language, title, subtitle, author)
        plates, files = Plates(folder), {}
        for number, leaf in enumerate(book.leaves, 1):
            with on_page(number):
                for picture in leaf.pictures:
                    files[picture.path] = await to_thread.run_sync(plates.whole, picture)
            await _report(context, number, len(pages))
        if book.cover:
            files[book.cover.path] = await to_thread.run_sync(plates.whole, book.cover)
        await to_thread.run_sync(write_epub, book, files, folder, draft.path)
        await anyio.lowlevel.checkpoint()  # A call that was cancelled meanwhile leaves no file.
    return Book(**file_record(draft.path).model_dump(), pages=len(pages))


async def _report(context: Context[Any, Any], done: int, pages: int) -> None:
    await context.report_progress(done, pages + 1, f"Page {done}")
