"""Names of languages, and whether a text is in the one that a voice speaks."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING

from paws_schemas.errors import UsageError

if TYPE_CHECKING:
    from babel import Locale
    from py3langid.langid import LanguageIdentifier

# Statistics need some text to go on, and names and borrowed words mislead them.
FEWEST_LETTERS = 25
SURE = 0.95
SAMPLE = 5000
_SCRIPTS = {"Hans": ["Hani"], "Hant": ["Hani"], "Jpan": ["Hani", "Hira", "Kana"], "Kore": ["Hang", "Hani"]}
# A voice for one of these reads the others well enough, and the statistics confuse them.
_KIN = ({"no", "nb", "nn", "da"}, {"id", "ms"}, {"sr", "hr", "bs"}, {"es", "gl", "an", "ext"}, {"en", "pcm"})


def language_name(code: str) -> str:
    from babel import Locale

    return str(Locale("en").languages.get(code, code))


@cache
def locale_of(code: str) -> Locale | None:
    from babel import Locale, UnknownLocaleError

    try:
        return Locale.parse(code)
    except (UnknownLocaleError, ValueError):
        return None


def language_code(given: str, known: Collection[str], refusal: str) -> str:
    """From `de`, `de-AT`, `deu`, `German` or `Deutsch`."""
    from babel.core import get_global

    wanted = re.split(r"[-_]|\s*\(", given.strip().casefold())[0]
    for code in (wanted, get_global("language_aliases").get(wanted)):
        if code in known:
            return str(code)
    for code in known:
        native = (locale := locale_of(code)) and locale.language_name
        if wanted in (language_name(code).casefold(), (native or code).casefold()):
            return code
    raise UsageError("language_unknown", f"{refusal} {given!r}.", f"Give one of: {', '.join(sorted(set(known)))}.")


def foreign_writing(text: str, language: str) -> tuple[str, str] | None:
    """The first words in letters that a voice for `language` would spell out, and their language.

    Every voice reads Latin letters, and knows a Greek one that stands alone, such as π.
    """
    from babel.core import get_global
    from fontTools.unicodedata import script

    likely = get_global("likely_subtags")
    if language not in likely:
        return None
    own = likely[language].split("_")[1]
    readable = {"Latn", "Zyyy", "Zinh", *_SCRIPTS.get(own, [own])}
    runs = ("".join(run) for foreign, run in groupby(text, lambda letter: script(letter) not in readable) if foreign)
    words = [word for word in runs if any(map(str.isalpha, word)) and (len(word) > 1 or script(word) != "Grek")]
    if not words:
        return None
    found, chance = _identifier().classify(" ".join(words)[:SAMPLE])
    commonest = likely.get(f"und_{script(words[0][0])}", "und").split("_")[0]
    return words[0], found if chance >= SURE else commonest


def other_language(text: str, language: str) -> str | None:
    """The language of `text`, if it is surely not `language`."""
    if sum(map(str.isalpha, text)) < FEWEST_LETTERS or language not in _identifier().labels:
        return None
    found, chance = _identifier().classify(text[:SAMPLE])
    kin = next((group for group in _KIN if language in group), {language})
    # Latin is read with the reader's own accent everywhere.
    return str(found) if chance >= SURE and found not in {*kin, "la"} else None


@cache
def _identifier() -> LanguageIdentifier:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
