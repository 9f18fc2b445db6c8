"""Cuts a plan into logical lines, and refuses one that is past the limits before the grammar sees it.

A line's `code` is as long as the text it came from, so that positions carry over. In it comments and odd
spaces are blanks, texts are `"___"`, and letters outside ASCII are `_`.
"""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import NoReturn

from paws_aol.functions import SPELLINGS
from paws_aol.source import DEEPEST_NESTING, LONGEST_CHAIN, MOST_STEPS, Report

QUOTES = '"“”„'
# Repeated groups are atomic, since Python before 3.11.5 mismatches the possessive ones that mean the same.
INNER_TEXT = r'"(?>(?:\\.|\{(?>(?:[^{}"\n]{1,200}+|"[^"\n]{0,200}+"){1,20})\}|[^"\\\n{]{1,200}+|\{){0,50})"'
"""A text inside an insertion, which may have insertions of its own."""
# An insertion may hold quotes: "{row["odd field"]}", and from version 2 "{join(names, ", ")}". Only a function, a
# bracket or an IF allows them, so that `WITH open: "{", close: "}"` is still two texts.
_QUOTED_FIELD = r'\{[^{}"\n\[]++(?>(?:\[(?:\d++|"[^"\n]*+")\][^{}"\n\[]*+)+)\}'
_QUOTED_ANYTHING = (
    rf'\{{(?=(?i:[^{{}}"\n]{{0,200}}?(?:\b(?:{"|".join(SPELLINGS)})\(|\[|\bif )|\(?{INNER_TEXT} +if ))'
    rf'(?>(?:[^{{}}"\\\n]{{1,200}}+|(?!", *[\w-]+: *"(?![,)])){INNER_TEXT}|\{{[^{{}}\n]{{0,200}}+\}}){{1,60}})\}}'
)


@cache
def _text_pattern(language: int) -> re.Pattern[str]:
    insertion = _QUOTED_FIELD if language == 1 else f"{_QUOTED_FIELD}|{_QUOTED_ANYTHING}"
    return re.compile(
        r'"""(?>(?:\\[\s\S]|[^"\\]++|"(?!""(?!")))*)"""'
        r"|[“”„]{3}(?>(?:\\[\s\S]|[^“”\\]++|[“”](?![“”]{2}(?![“”])))*)[“”]{3}"
        rf'|(?!"""|[“”„]{{3}})(?:"(?>(?:\\.|{insertion}|[^"\\\n{{]++|\{{)*)"'
        r"|“(?>(?:\\.|“[^“”\n]*+”|[^“”\\\n]++)*)”"
        rf"|[{QUOTES}](?>(?:\\.|[^{QUOTES}\\\n]++)*)[{QUOTES}])"
    )


_LANDMARK = re.compile(rf"[{QUOTES}\[\](){{}}\n]|#.*|'[^'\n]*+'")
_SPACE = re.compile(r"\s*+")
_STEP = re.compile(r"step +[0-9]+(?:\.[0-9]+)* *:?", re.I)
_FENCE = re.compile(r"(?:`{3,}+|~{3,}+) *+[\w-]*+ *+$", re.M)
_HEADING = re.compile(r"(?:provider|user +inputs|workflow +logic) *:?$", re.I)
# A line that begins so starts a new clause, even after an unclosed bracket or a stray comma.
_NEW_CLAUSE = re.compile(
    r"""step\ +\d | (?:save|read)\ +as\b | use\ +[\w-]+\. | (?:with|result|resource)\ +(?:[\w-]+|"[^"\n]*")\ *:
    | user\ +inputs | workflow\ +logic | (?:check|if|set|collect|until|timeout)\ +(?!(?:at\ +a\ +time|of)\b)\w
    | for\ +each\b | needs\ +approval | undo\ +using | safe\ +to | ``` | ~~~""",
    re.I | re.X,
)
# The exceptions, by their first letters: WITH continues IF or UNDO, IF continues COLLECT, and SAVE AS continues ASK.
_ONE_CLAUSE = re.compile(r"(?:if|un) with|co if|as save", re.I)
# Inside brackets these go on with a list that is being built, or with a choice.
_IN_A_VALUE = re.compile(r"for +each\b|if\b(?!.*\bthen\b)", re.I)
_CLAUSE_WORD = re.compile(
    r"(?:step|use|run|for|repeat|in +parallel|if|otherwise|end|set|approve|ask|wait|stop|finish|save|check|collect"
    r"|until|result)\b|[#`~\n]|\Z",
    re.I,
)
_OPENS_BLOCK = re.compile(r"for +each\b|repeat +[^ :]|in +parallel\b|if\b.*\bthen *:?$", re.I)
_BARE_STEP = re.compile(r"(?:set|wait|stop|finish)\b(?! *:)", re.I)
_LINK = re.compile(r"[-+*/]|\bof\b|\.(?![0-9])|\[[0-9]+\]", re.I)


@dataclass(slots=True)
class ScannedLine:
    """One clause, which may go on over several lines of the text."""

    start: int
    code: str
    """Empty for a line that is only a comment."""
    comments: list[tuple[int, str]] = field(default_factory=list)
    description: str | None = None
    """What follows the number, on a Step line."""
    unclosed: int | None = None
    """Where a quote or bracket opens that is never closed."""


class _AsciiTable(dict[int, str]):
    def __missing__(self, point: int) -> str:
        letter = chr(point)
        if letter != "\n" and (letter.isspace() or letter in "\u200b\u200e\u200f\u2060\ufeff"):
            letter = " "
        elif not letter.isascii() and (f"_{letter}".isidentifier() or letter in "\u200c\u200d"):
            letter = "_"
        self[point] = letter
        return letter


def scan(text: str, report: Report, language: int) -> list[ScannedLine]:
    scanner = _Scanner(text, report, language)
    lines: list[ScannedLine] = []
    fences: list[int] = []
    steps = depth = 0
    awaits_body = False
    while (line := scanner.next_line()) is not None:
        if _FENCE.match(line.code):
            fences.append(len(lines))
            continue
        lines.append(line)
        if not line.code:
            continue
        opens = _OPENS_BLOCK.match(line.code) is not None
        depth = max(0, depth + opens - (line.code[:4].lower() in ("end", "end ")))
        steps += line.description is not None or (not awaits_body and (opens or bool(_BARE_STEP.match(line.code))))
        awaits_body = line.description is not None
        if steps > MOST_STEPS:
            hint = "Use a loop for steps that repeat, or split the plan and join the parts with RUN."
            report.refuse(line.start, "too_many_steps", f"The plan has more than {MOST_STEPS:,} steps.", hint)
        if depth > DEEPEST_NESTING:
            refuse_deep_blocks(line.start, report)
        if is_long_chain(line.code):
            refuse_long_chain(line.start, report)
    return _within_fence(lines, fences, report)


def scan_insertion(text: str, language: int) -> str | None:
    """The code for what stands between two braces in a text, or None if it cannot be a value."""
    if is_long_chain(text) or sum(map(text.count, "([{")) > DEEPEST_NESTING:
        return None
    line = _Scanner(text, Report(""), language).next_line()
    return line.code if line and line.unclosed is None and len(line.code) == len(text) else None


def is_long_chain(code: str) -> bool:
    if len(code) <= LONGEST_CHAIN:
        return False
    pieces = re.split(r",|\b(?:and|or)\b", code, flags=re.I)
    return any(len(piece) > LONGEST_CHAIN and len(_LINK.findall(piece)) > 2 * LONGEST_CHAIN for piece in pieces)


def refuse_long_chain(offset: int, report: Report) -> NoReturn:
    message = f"This value chains more than {LONGEST_CHAIN} operations."
    report.refuse(offset, "too_deep", message, "Work out parts of it first, with SET.")


def refuse_deep_blocks(offset: int, report: Report) -> NoReturn:
    hint = "Check that each block has its END, or move the inner steps to a plan of their own and RUN it."
    report.refuse(offset, "too_deep", f"Blocks are nested more than {DEEPEST_NESTING} deep.", hint)


def _within_fence(lines: list[ScannedLine], fences: list[int], report: Report) -> list[ScannedLine]:
    """Leaves out, and reports, whatever stands outside a Markdown fence."""
    heading = next((index for index, line in enumerate(lines) if _HEADING.match(line.code)), None)
    if not fences or heading is None:
        return lines
    first = max((fence for fence in fences if fence <= heading), default=0)
    last = min((fence for fence in fences if fence > heading), default=len(lines))
    for outside in (lines[:first], lines[last:]):
        if prose := next((line for line in outside if line.code), None):
            hint = "Give the plan alone, or start each line of the other text with #."
            report.add(prose.start, "text_outside_plan", "This text stands outside the plan's Markdown fence.", hint)
    return [line for index, line in enumerate(lines) if first <= index < last or not line.code]


class _Scanner:
    def __init__(self, text: str, report: Report, language: int) -> None:
        self._quoted_text = _text_pattern(language)
        self._text = text + "\n"
        self._plain = self._text.translate(_AsciiTable())
        self._report = report
        self._at = 0

    def next_line(self) -> ScannedLine | None:
        start = self._skip_space(self._at)
        if start >= len(self._text):
            return None
        if self._text[start] == "#":
            self._at = self._text.index("\n", start)
            return ScannedLine(start, "", [(start, self._text[start : self._at].rstrip())])
        if step := _STEP.match(self._plain, start):
            return ScannedLine(start, step.group().rstrip(), description=self._description(step.end()))
        return self._clause(start)

    def _skip_space(self, offset: int) -> int:
        found = _SPACE.match(self._plain, offset)
        return found.end() if found else offset

    def _description(self, start: int) -> str:
        pieces = []
        while True:
            self._at = self._text.index("\n", start)
            pieces.append(self._text[start : self._at].strip())
            start = self._skip_space(self._at)
            if not pieces[-1].endswith(",") or _CLAUSE_WORD.match(self._plain, start):
                return " ".join(pieces)

    def _clause(self, start: int) -> ScannedLine:
        line = ScannedLine(start, "")
        pieces: list[str] = []
        brackets: list[int] = []
        at, last = start, ""
        while found := _LANDMARK.search(self._plain, at):
            between, mark, here = self._plain[at : found.start()], found.group(), found.start()
            last = between.rstrip()[-1:] or last
            if mark == "\n":
                at = self._skip_space(here)
                if not (brackets or last == ",") or line.unclosed is not None or self._starts_anew(start, at, brackets):
                    pieces.append(between)
                    break
                mark = " " * (at - here)
            elif mark[0] == "#":
                line.comments.append((here, self._text[here : found.end()].rstrip()))
                mark = " " * len(mark)
            else:
                last = mark
                if mark in QUOTES:
                    mark = self._quoted(here, line)
                elif mark in "([{":
                    brackets.append(here)
                    self._check_depth(brackets)
                elif mark in ")]}" and brackets:
                    brackets.pop()
            pieces += (between, mark)
            at = here + len(mark)
        line.code = "".join(pieces).rstrip()
        # After a stray comma, the comment lines that follow do not belong to this clause.
        self._at = self._text.index("\n", start + len(line.code))
        line.comments = [comment for comment in line.comments if comment[0] < self._at]
        if brackets and line.unclosed is None:
            line.unclosed = brackets[-1]
        return line

    def _starts_anew(self, start: int, following: int, brackets: list[int]) -> bool:
        if not _NEW_CLAUSE.match(self._plain, following) or (brackets and _IN_A_VALUE.match(self._plain, following)):
            return False
        return not _ONE_CLAUSE.match(f"{self._plain[start : start + 2]} {self._plain[following : following + 4]}")

    def _quoted(self, start: int, line: ScannedLine) -> str:
        if text := self._quoted_text.match(self._text, start):
            return '"' + "_" * (text.end() - start - 2) + '"'
        line.unclosed = start
        triple = all(letter in QUOTES for letter in self._text[start : start + 3])
        end = len(self._text) - 1 if triple else self._text.index("\n", start)
        return '"' + "_" * (end - start - 1)

    def _check_depth(self, brackets: list[int]) -> None:
        if len(brackets) > DEEPEST_NESTING:
            message = f"Brackets are nested more than {DEEPEST_NESTING} deep."
            self._report.refuse(brackets[-1], "too_deep", message, "Name the inner parts first, with SET.")
