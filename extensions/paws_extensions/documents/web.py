"""HTML as Markdown. Word files come this way too."""

import re
from collections import defaultdict
from typing import Any

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

from paws_extensions.documents.content import table

_NOT_READ = "head, script, style, template, noscript, svg, nav, button, select, [hidden]"
_WIDEST_SPAN = 1000  # As in browsers.


def html_as_markdown(html: str | bytes) -> str:
    page = BeautifulSoup(html, "lxml")
    for element in page.select(_NOT_READ):
        element.extract()
    converter = _Converter(heading_style="ATX", bullets="-", escape_asterisks=False, escape_underscores=False)
    return re.sub(r"\n{3,}", "\n\n", converter.convert_soup(page.find("main") or page)).strip()


class _Converter(MarkdownConverter):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._cells: dict[int, str] = {}

    def convert_img(self, el: Tag, text: str, parent_tags: Any) -> str:
        """Its address is of no use outside the page, and may be megabytes of data."""
        alt = " ".join(str(el.get("alt") or "").split())
        return f"[Picture: {alt}]" if alt else ""

    def convert_table(self, el: Tag, text: str, parent_tags: Any) -> str:
        """The library's own lets the cells beside one that spans rows slip into the wrong columns."""
        grid: dict[int, dict[int, str]] = defaultdict(dict)
        rows = [row for row in el.find_all("tr") if row.find_parent("table") is el]
        for number, row in enumerate(rows):
            column = 0
            for cell in row.find_all(["td", "th"], recursive=False):
                while column in grid[number]:
                    column += 1
                words = self._cells.pop(id(cell), "")
                for below in range(number, min(len(rows), number + _span(cell, "rowspan"))):
                    grid[below] |= dict.fromkeys(range(column, column + _span(cell, "colspan")), "") | {column: words}
        cells = [[row.get(place, "") for place in range(max(row, default=-1) + 1)] for _, row in sorted(grid.items())]
        caption = el.find("caption", recursive=False)
        # A table that holds another is the page's layout, not data.
        body = "\n\n".join(cell for row in cells for cell in row) if el.find("table") else table(cells)
        return f"\n\n{caption.get_text() if caption else ''}\n\n{body}\n\n"

    def convert_td(self, el: Tag, text: str, parent_tags: Any) -> str:
        self._cells[id(el)] = text.strip()
        return ""

    convert_th = convert_td


def _span(cell: Tag, name: str) -> int:
    given = str(cell.get(name, ""))
    return min(_WIDEST_SPAN, max(1, int(given))) if given.isdecimal() else 1
