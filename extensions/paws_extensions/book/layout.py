"""Where pictures and text go on a page. All is in points, from the top left corner of the trimmed page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil, log
from typing import assert_never

from paws_extensions.book.design import INCH, Trim
from paws_extensions.book.manuscript import Layout, Leaf
from paws_extensions.kit.studio.framing import Size, crops_safely

STORY_SIZES = (19, 17, 15, 13)
CAPTION_SIZES = (14, 13, 12, 11)
PICTURE_SHARE = 0.703125  # Of the page's height, above text. On 10 by 8 inches that is 16:9.
GAP = 0.14 * INCH
_LANDSCAPE = 1.15


@dataclass(frozen=True)
class Rect:
    x: float
    y: float
    width: float
    height: float

    def holding(self, size: Size) -> "Rect":
        """The largest of that shape, in the middle."""
        scale = min(self.width / size[0], self.height / size[1])
        width, height = size[0] * scale, size[1] * scale
        return Rect(self.x + (self.width - width) / 2, self.y + (self.height - height) / 2, width, height)

    def inset(self, across: float, down: float) -> "Rect":
        return Rect(self.x + across, self.y + down, self.width - 2 * across, self.height - 2 * down)

    def below(self, y: float) -> "Rect":
        return Rect(self.x, y, self.width, self.y + self.height - y)

    def after(self, x: float) -> "Rect":
        return Rect(x, self.y, self.x + self.width - x, self.height)

    def mirrored(self, trim: Trim) -> "Rect":
        return replace(self, x=trim.wide - self.x - self.width)

    def bled(self, trim: Trim) -> "Rect":
        """Carried on into the bleed on each side where it meets the page's edge."""
        gaps = (self.x, self.y, trim.wide - self.x - self.width, trim.tall - self.y - self.height)
        left, top, right, bottom = (trim.bleed if gap < 0.01 else 0 for gap in gaps)
        return Rect(self.x - left, self.y - top, self.width + left + right, self.height + top + bottom)


@dataclass(frozen=True)
class Arrangement:
    frames: list[Rect]
    text: Rect
    sizes: Sequence[float] = STORY_SIZES
    centred: bool = False
    on_picture: bool = False


@dataclass(frozen=True)
class Front:
    frame: Rect | None
    rule: Rect
    text: Rect


def arrange(leaf: Leaf, sizes: Sequence[Size], layout: Layout, trim: Trim) -> Arrangement:
    page = Rect(0, 0, trim.wide, trim.tall)
    room = page.inset(trim.margin, trim.margin)
    if not sizes:
        return Arrangement([], room.inset(max(0, min(0.08 * trim.wide, (room.width - 4 * INCH) / 2)), 0))
    shape = sizes[0][0] / sizes[0][1]
    if len(sizes) > 1:
        layout = "framed"
    match layout:
        case "auto":
            if leaf.passages and shape >= 1.16 * trim.wide / trim.tall:
                return arrange(leaf, sizes, "above", trim)
            if leaf.passages and trim.wide / trim.tall >= _LANDSCAPE:
                return arrange(leaf, sizes, "beside", trim)
            return _framed(leaf, sizes, room, trim, STORY_SIZES)
        case "framed":
            return _framed(leaf, sizes, room, trim, CAPTION_SIZES)
        case "full":
            return Arrangement([page], room.below(0.62 * trim.tall), centred=True, on_picture=True)
        case "above":
            frame = replace(page, height=min(PICTURE_SHARE * trim.tall, trim.wide / shape))
            text = room.below(frame.height + GAP).inset(GAP, 0)
            return Arrangement([frame], replace(text, height=text.height + GAP / 2), centred=True)
        case "beside":
            side = replace(room, width=min(0.6 * room.width, room.height * shape))
            return Arrangement([side.holding(sizes[0])], room.after(side.x + side.width + 3 * GAP))
        case _:
            assert_never(layout)


def front_cover(size: Size | None, has_focus: bool, trim: Trim) -> Front:
    """The picture stands above the title, unless cutting it to that shape could cost a portrait its head."""
    page, rule = Rect(0, 0, trim.wide, trim.tall), 3
    room = page.inset(trim.margin, trim.margin / 2)
    if not size:
        return Front(None, Rect(0, 0.7 * trim.tall, trim.wide, rule), replace(room, height=0.7 * room.height))
    frame = replace(page, height=PICTURE_SHARE * trim.tall)
    above = Front(frame, Rect(0, frame.height, trim.wide, rule), room.below(frame.height + GAP))
    if has_focus or crops_safely(size, (frame.width, frame.height)):
        return above
    if trim.wide / trim.tall < _LANDSCAPE:
        return replace(above, frame=frame.inset(trim.margin, trim.margin * 0.7).holding(size))
    frame = replace(page, width=min(0.6 * trim.wide, trim.tall * size[0] / size[1]))
    text = page.after(frame.width).inset(0.6 * trim.margin, trim.margin)
    return Front(frame, Rect(frame.width, 0, rule, trim.tall), text)


def _framed(leaf: Leaf, sizes: Sequence[Size], room: Rect, trim: Trim, type_sizes: Sequence[float]) -> Arrangement:
    """Whole pictures, with the text close beneath them and the two together in the middle of the page."""
    em = type_sizes[0] * trim.scale
    # A generous guess, since only typst can measure text. It sets the text smaller if the guess falls short.
    lines = sum(ceil(0.55 * em * len(line) / room.width) for passage in leaf.passages for line in passage.lines)
    needed = min(0.4 * room.height, em * (1.3 * lines + 0.6 * len(leaf.passages) + 1.4) if lines else 0)
    frames = _collage([width / height for width, height in sizes], replace(room, height=room.height - needed))
    foot = max(frame.y + frame.height for frame in frames)
    return Arrangement(frames, Rect(room.x, foot + 0.8 * em, room.width, needed - 0.4 * em), type_sizes, centred=True)


def _collage(shapes: Sequence[float], room: Rect) -> list[Rect]:
    """In their order, in rows of even height or in columns of even width: whichever fills the room best."""
    options = []
    for cuts in _cuts(len(shapes)):
        options.append(_in_rows(shapes, cuts, room))
        turned = _in_rows([1 / shape for shape in shapes], cuts, Rect(room.y, room.x, room.height, room.width))
        options.append([Rect(each.y, each.x, each.height, each.width) for each in turned])
    # By the product of the areas, so that one large picture does not win at the cost of tiny ones.
    return max(options, key=lambda frames: round(sum(log(frame.width * frame.height) for frame in frames), 3))


def _cuts(count: int) -> Iterator[list[int]]:
    """Every way to part a row of that many, as the lengths of the parts."""
    yield [count]
    for first in range(1, count):
        yield from ([first, *rest] for rest in _cuts(count - first))


def _in_rows(shapes: Sequence[float], cuts: list[int], room: Rect) -> list[Rect]:
    remaining = iter(shapes)
    rows = [[next(remaining) for _ in range(count)] for count in cuts]
    # Rows of a common width w are together w * slope + offset high.
    slope = sum(1 / sum(row) for row in rows)
    offset = GAP * (len(rows) - 1 - sum((len(row) - 1) / sum(row) for row in rows))
    width = min(room.width, (room.height - offset) / slope)
    frames, y = [], room.y + (room.height - width * slope - offset) / 2
    for row in rows:
        x, height = room.x + (room.width - width) / 2, max(1, (width - GAP * (len(row) - 1)) / sum(row))
        for shape in row:
            frames.append(Rect(x, y, height * shape, height))
            x += height * shape + GAP
        y += height + GAP
    return frames
