"""Text files, in whichever encoding they were saved."""

import codecs
import re
import unicodedata
from pathlib import Path

from paws_schemas.errors import UsageError

MOST_TEXT_BYTES = 50_000_000
_SAMPLE_BYTES = 200_000

# UTF-32 first: its mark begins with that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_OTHER_CODE_PAGES = ["cp1251", "cp1253", "cp1255", "cp1256", "cp932", "cp949", "gbk", "mac_roman"]
# One or two stray control bytes are left by some exports.
_BINARY = re.compile(rb"%PDF-|(?:[^\x00-\x06]*+[\x00-\x06]){3}")
_FENCED = re.compile(r"(\s*)```[A-Za-z]*(.*)```\s*", re.DOTALL)
# What other code pages look like when read as Latin: long runs of accents, or signs inside words.
_MISREAD = re.compile(r"[À-ž]{5}|[^\x00-\x7f]{6}|[A-Za-zÀ-ž][£¥¹³¿¾¼¯Ÿƒˆ‡‰‹›˜][A-Za-zÀ-ž]|[a-z][ŽŸŠŒŹŚ]|\ufffd")
_NAME_IT = 'Give its encoding, as in encoding: "cp1250", or save it as UTF-8.'


def read_text(path: Path, encoding: str | None = None) -> str:
    """The text of a file, without a byte-order mark and with every line ending as a line feed."""
    if (size := path.stat().st_size) > MOST_TEXT_BYTES:
        raise UsageError(
            "file_too_large",
            f"{path.name} has {size:,} bytes, and at most {MOST_TEXT_BYTES:,} are read as text.",
            "Split it into smaller files.",
        )
    content = path.read_bytes()
    chosen = encoding or _encoding_of(content, path.name)
    try:
        text = content.decode(chosen)
    except LookupError:
        raise UsageError("encoding_unknown", f"There is no text encoding {chosen!r}.", _NAME_IT) from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UsageError("encoding_wrong", f"Line {line} of {path.name} is not {chosen} text.", _NAME_IT) from None
    return tidy(text)


def tidy(text: str) -> str:
    # Old Windows programs end a file with Ctrl-Z.
    return re.sub(r"\r\r?\n|\r", "\n", text.lstrip("\ufeff").removesuffix("\x1a"))


def truncate(text: str, longest: int, mark: str = "…", *, keep_end: bool = False) -> str:
    """At most `longest` characters of the text, with `mark` at the cut. `keep_end` cuts the middle instead."""
    if len(text) <= longest:
        return text
    if keep_end:
        return f"{text[: longest // 2]} [{mark}] {text[len(text) - longest // 2 :]}"
    return text[:longest] + mark


def unfenced(text: str) -> str:
    """Models put data in a Markdown fence. Line numbers stay as they were."""
    fenced = _FENCED.fullmatch(text)
    return fenced[1] + fenced[2] if fenced else text


def encoding_of_file(path: Path) -> str:
    with path.open("rb") as stream:
        return _encoding_of(stream.read(_SAMPLE_BYTES), path.name)


def natural_order(text: str) -> list[tuple[str, int, str]]:
    """A sort key that puts page2 before page10, and Émile beside Emil."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    parts = re.findall(r"([^0-9]*)([0-9]*)", plain)
    return [(words, len(digits.lstrip("0")), digits.lstrip("0")) for words, digits in parts]


def _encoding_of(content: bytes, name: str) -> str:
    for mark, encoding in _MARKS.items():
        if content.startswith(mark):
            return encoding
    start = content[:4000]
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 8 and min(even, odd) <= max(even, odd) / 20:
        return "utf-16-le" if odd > even else "utf-16-be"
    if _BINARY.match(start):
        raise UsageError("not_text", f"{name} is not a text file.", "Save or export it as text, CSV or JSON first.")
    # A sample may end in the middle of a character, which the incremental decoder forgives.
    as_utf8 = codecs.getincrementaldecoder("utf-8")("replace").decode(content, final=len(content) != _SAMPLE_BYTES)
    broken = as_utf8.count("\ufffd")
    if not broken or len(re.findall(r"[^\x00-\x7f\ufffd]", as_utf8)) >= broken or "\ufffd".encode() in content:
        return "utf-8"
    return _code_page_of(content[:_SAMPLE_BYTES], name)


def _code_page_of(content: bytes, name: str) -> str:
    # Statistics misjudge short Western files, which are the commonest, so they come second.
    for latin in ("cp1252", "cp1250"):
        if not _MISREAD.search(content.decode(latin, "replace")):
            return latin
    from charset_normalizer import from_bytes

    if best := from_bytes(content, cp_isolation=_OTHER_CODE_PAGES).best():
        return best.encoding
    raise UsageError("encoding_unknown", f"{name} is in an encoding that PAWS cannot tell.", _NAME_IT)
