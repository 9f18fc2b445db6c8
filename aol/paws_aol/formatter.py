"""Lays a plan out in the one canonical way.

It works on the words as written, not on the parsed plan, so that comments, line breaks and the spelling
of texts and numbers all stay. Only indentation, spacing, blank lines, quotes and the case of keywords change.
"""

import re
from collections.abc import Iterator

from paws_aol.document import ParsedLine, read_document
from paws_aol.expressions import CONSTANTS
from paws_aol.grammar import Syntax, kind, span
from paws_aol.source import MOST_BYTES, decode
from paws_aol.texts import delimiter_width
from paws_schemas.diagnostics import PlanError

INDENT = "  "

_TOKEN = re.compile(r"read[- _]?only\b|\w+|\S", re.I)
_SINGLE_TOKENS = {"Text", "Number", "Index", "Name", "Key", "Tool", "Format"}
_LOWER_CASE_RULES = {"Value", "Condition", "Kind", "Reply"}
_LOWER_CASE_LINES = {"Remedy": {"then"}, "Limit": {"limit"}, "Grant": set[str](), "Input": set[str]()}
"""Lines whose keywords are in lower case, each with the keywords that stay in capitals."""
_ALWAYS_CAPITALS = {"if", "otherwise", "else", "for", "each", "in", "numbered", "where"}
_UNIT = re.compile(r"(?<=[0-9]) *([a-z]+)$")


def format_text(source: str | bytes) -> str:
    """Raises PlanError where the plan has syntax errors."""
    text = decode(source)
    document = read_document(text)
    if document.diagnostics:
        raise PlanError(document.diagnostics)
    formatted = _lay_out_plan(document.lines, text)
    # Tidying can push a plan past 1 MB, or turn a record into strict JSON, which has more escapes.
    fits = len(formatted.encode("utf-8")) <= MOST_BYTES
    return formatted if fits and read_document(formatted).plan == document.plan else text


def _lay_out_plan(lines: list[ParsedLine], text: str) -> str:
    written: list[str] = []
    comments: list[str] = []
    previous: ParsedLine | None = None
    for read in lines:
        if read.syntax is None:
            comments += (comment for _, comment in read.line.comments)
            continue
        if previous and _stands_apart(previous, read):
            written.append("")
        # A comment above END or OTHERWISE is about the steps before it.
        level = read.level + (kind(read.syntax) in ("End", "Otherwise"))
        written += (INDENT * level + comment for comment in comments)
        written.append(INDENT * read.level + _lay_out(read, text))
        comments, previous = [], read
    return "\n".join([*written, *([""] if comments else []), *comments]) + "\n"


def _stands_apart(previous: ParsedLine, read: ParsedLine) -> bool:
    before, rule = kind(previous.syntax), kind(read.syntax)
    if rule == "Heading":
        return True
    if before == "Heading" or read.level != 1:
        return False
    if rule == "Result":
        return before != "Result"
    starts_step = rule in ("Step", "Set", "Wait", "Stop", "Finish", "ForEach", "Repeat", "Parallel", "If")
    return starts_step and (rule == "Step" or previous.level > 1 or before in ("Remedy", "End"))


def _lay_out(read: ParsedLine, text: str) -> str:
    line = read.line
    if line.description is not None:
        start, end = span(read.syntax.label)
        return f"Step {line.code[start:end]}: {line.description}".rstrip()
    source = text[line.start : line.start + len(line.code)]
    words = _Words(read.syntax, line.code, source)
    comments = [(offset - line.start, offset - line.start + len(comment), comment) for offset, comment in line.comments]
    pieces: list[str] = []
    depth = previous_end = 0
    for start, end, word in sorted([*words.tokens(), *comments]):
        depth -= word in (")", "]", "}")
        if not pieces:
            gap = ""
        elif "\n" in text[line.start + previous_end : line.start + start]:
            closes = word in (")", "]", "}")
            gap = "\n" + INDENT * (read.level + (depth if depth or closes else 1))
        elif word[0] == "#":
            gap = "  "
        else:
            tight = word in (",", ":", ")", "]", "}") or pieces[-1] in ("(", "[", "{", ".") or start in words.attached
            gap = "" if tight else " "
        pieces += (gap, word)
        depth += word in ("(", "[", "{")
        previous_end = end
    return "".join(pieces)


class _Words:
    """The tokens of one line. Those that the grammar took for names stay as written, and the rest are keywords."""

    def __init__(self, syntax: Syntax, code: str, source: str) -> None:
        self.attached: set[int] = set()
        """Where a token starts that takes no space before it."""
        self._code = code.removesuffix(":").removesuffix(",")
        self._source = source
        self._capitals = _LOWER_CASE_LINES.get(kind(syntax))
        self._whole: dict[int, tuple[int, str]] = {}
        self._lower_case = bytearray(len(code))
        self._visit(syntax, "")

    def tokens(self) -> Iterator[tuple[int, int, str]]:
        end = 0
        while found := _TOKEN.search(self._code, end):
            start = found.start()
            end, word = self._whole.get(start) or (found.end(), self._keyword(found.group().lower(), start))
            yield start, end, word

    def _keyword(self, word: str, start: int) -> str:
        if word in _ALWAYS_CAPITALS:
            return word.upper()
        if self._capitals is None:
            return word if self._lower_case[start] else word.upper()
        return word.upper() if word in self._capitals else re.sub("read.?only", "read-only", word)

    def _visit(self, syntax: Syntax, parent: str) -> None:
        rule, (start, end) = kind(syntax), span(syntax)
        if rule in _SINGLE_TOKENS:
            self._whole[start] = end, self._spelling(rule, parent, start, end)
            return
        if rule in _LOWER_CASE_RULES:
            self._lower_case[start:end] = b"\x01" * (end - start)
        elif rule == "Member":
            self.attached.add(start)
        elif rule == "Apply":
            self.attached.add(span(syntax.function)[1])
        elif rule == "Increment":
            self.attached.update((self._code.index(syntax.sign, start), span(syntax.amount)[0]))
        for name in type(syntax)._tx_attrs:
            held = getattr(syntax, name)
            for child in held if isinstance(held, list) else [held]:
                if not isinstance(child, str | bool | None):
                    self._visit(child, rule)

    def _spelling(self, rule: str, parent: str, start: int, end: int) -> str:
        written = self._source[start:end]
        if rule == "Text":
            return _straight_quotes(written)
        if rule == "Number":
            digits = "".join(written[at - start] for at in range(start, end) if self._code[at] != " ").lower()
            return _UNIT.sub(lambda unit: " " + (unit[1].upper() if len(unit[1]) == 2 else unit[1]), digits)
        is_constant = rule == "Name" and parent.endswith(("Operand", "Value")) and written.lower() in CONSTANTS
        return written.lower() if is_constant else written


def _straight_quotes(written: str) -> str:
    """Curly quotes stay round a text that holds quotes, whose escapes they would change."""
    width = delimiter_width(written)
    inside = written[width:-width]
    return written if re.search(r'"|\\[“”„]', inside) else '"' * width + inside + '"' * width
