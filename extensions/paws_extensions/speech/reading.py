"""Rewrites prices, times, dates and signs as a person would say them. The voice itself reads plain numbers well."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import date
from typing import TYPE_CHECKING

from paws_extensions.speech.languages import locale_of

if TYPE_CHECKING:
    from babel import Locale

_Rule = tuple[str, str | Callable[[re.Match[str]], str]]

_SIGNS = {"US$": "USD", "CA$": "CAD", "AU$": "AUD", "A$": "AUD", "C$": "CAD", "R$": "BRL", "$": "USD"}
_SIGNS |= {"€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "₩": "KRW", "₽": "RUB", "₺": "TRY", "₪": "ILS"}
_CODES = "USD|EUR|GBP|JPY|INR|CHF|CAD|AUD|NZD|CNY|BRL|MXN|SEK|NOK|DKK|PLN|CZK|ZAR"
_CURRENCY = "|".join([*map(re.escape, _SIGNS), rf"(?<![A-Za-z])(?:{_CODES})(?![A-Za-z])"])
# One and several, of the unit and of its hundredth.
_ENGLISH_MONEY = {
    "USD": ("dollar", "dollars", "cent", "cents"),
    "EUR": ("euro", "euros", "cent", "cents"),
    "GBP": ("pound", "pounds", "penny", "pence"),
    "JPY": ("yen", "yen", "", ""),
    "INR": ("rupee", "rupees", "paisa", "paise"),
}
_SCALES = {"k": "thousand", "m": "million", "mn": "million", "b": "billion", "bn": "billion", "tn": "trillion"}
_AMOUNT = r"\d+(?:[.,]\d+|[\u00a0\u202f']\d{3}(?!\d))*"
_SCALE = r"(?: ?(?:thousand|[mb]illion|trillion)|(?i:k|mn?|bn?|tn))\b"
_PRICE = (
    rf"(?P<before>{_CURRENCY}) ?(?P<amount>{_AMOUNT})(?P<scale>{_SCALE})?"
    rf"(?:(?:[-–]|(?<=\d) [-–] (?=(?P=before)))(?P=before)?(?P<upto>{_AMOUNT})(?P<upper_scale>{_SCALE})?)?"
    rf"|(?<![\d.,])(?P<sum>(?:\d{{1,3}} (?=\d{{3}}\D)){{0,4}}{_AMOUNT})\s?(?P<after>{_CURRENCY})(?! ?\d)"
)
_CLOCK = r"(?<![\d:.,])([01]?\d|2[0-4]):([0-5]\d)(?::00)?(?!:?\d)"
_HALF_DAY = r"(?i: ?([ap])(?:m\b|\.m\b\.?))"
_HOUR_WORDS = {"de": "Uhr", "fr": "heures", "nl": "uur"}
_UNITS = {
    **{f"{prefix}m": f"length-{name}meter" for prefix, name in (("k", "kilo"), ("c", "centi"), ("m", "milli"))},
    "kg": "mass-kilogram",
    "mg": "mass-milligram",
    "lb": "mass-pound",
    "lbs": "mass-pound",
    "oz": "mass-ounce",
    "km/h": "speed-kilometer-per-hour",
    "mph": "speed-mile-per-hour",
    "ml": "volume-milliliter",
    "°C": "temperature-celsius",
    "°F": "temperature-fahrenheit",
    "kWh": "energy-kilowatt-hour",
    "MB": "digital-megabyte",
    "GB": "digital-gigabyte",
    "TB": "digital-terabyte",
    "ft": "length-foot",
}
_MONTH = r"\b(?:January|February|March|April|May|June|July|August|September|October|November|December)"
_YEAR = r"(1[1-9]|20(?!0))(\d\d)(?![\w%]|[.,]\d)"
_DECADES = ("tens", "twenties", "thirties", "forties", "fifties", "sixties", "seventies", "eighties", "nineties")
_PICTOGRAPH = r"[\U0001f000-\U0001faff\u2600-\u27bf\u2b00-\u2bff\ufe0f\u200d•®™©]"


def as_spoken(sentence: str, language: str) -> str:
    rules: list[_Rule] = [(_PICTOGRAPH, " "), (r"\bhttps?://(?:www\.)?", "")]
    if locale := locale_of(language):
        rules += [
            (_PRICE, lambda price: _price(price, locale)),
            (r"(?<![\d-])(\d{4})-(\d\d)-(\d\d)(?![\d-])(T(?=\d))?", lambda day: _date(day, locale)),
            (rf"(?<![\d.,])({_AMOUNT}) ?({'|'.join(_UNITS)})(?![\w/])", lambda measure: _measure(measure, locale)),
        ]
    hour = _HOUR_WORDS.get(language, "")
    clock: _Rule = (rf"{_CLOCK}(?: {hour}\b)?" if hour else _CLOCK, lambda time: _clock(time, hour))
    for pattern, spoken in [*rules, *(_ENGLISH if language == "en" else [clock]), (r"[*#_|`]+", " ")]:
        sentence = re.sub(pattern, spoken, sentence)
    return " ".join(sentence.split())


def _price(price: re.Match[str], locale: Locale) -> str:
    from babel.numbers import get_currency_name

    sign, amount = price["before"] or price["after"], price["amount"] or price["sum"]
    code = _SIGNS.get(sign, sign)
    english = locale.language == "en"
    names = (get_currency_name(code, 1, locale), get_currency_name(code, 2, locale), "", "")
    one, several, penny, pence = _ENGLISH_MONEY.get(code, names) if english else names
    if price["scale"] or price["upto"]:
        scales = ((price[name] or "").strip() for name in ("scale", "upper_scale"))
        first, second = (_SCALES.get(scale.lower(), scale) if english else scale for scale in scales)
        upto = f"{'to' if english else '–'} {price['upto']} {second}" if price["upto"] else ""
        return f"{amount} {first} {upto} {several}"
    # Whichever mark is used, two digits after the last one are hundredths and three are thousands.
    parts = re.fullmatch(r"(\d+|[1-9]\d{0,2}(?:\D\d{3})+|\d{1,2}(?:,\d\d)+,\d{3})(?:[.,](\d\d?))?", amount)
    if not parts or (english and not parts[2] and "." in amount):
        return f"{amount} {several}"
    whole, cents = int(re.sub(r"\D", "", parts[1])), int((parts[2] or "").ljust(2, "0"))
    units, change = f"{whole} {one if whole == 1 else several}", f"{cents} {penny if cents == 1 else pence}".strip()
    if not cents:
        return units
    if not pence:
        return f"{units} {change}"
    return f"{units} and {change}" if whole else change


def _date(day: re.Match[str], locale: Locale) -> str:
    from babel.dates import format_date

    try:
        written = format_date(date(*map(int, day.groups()[:3])), "long", locale)
    except ValueError:
        return day[0]
    return f"{written}, " if day[4] else written


def _measure(measure: re.Match[str], locale: Locale) -> str:
    from babel.units import format_unit

    count = 1 if measure[1] == "1" else 7
    return format_unit(count, _UNITS[measure[2]], "long", locale=locale).replace(str(count), measure[1])


def _clock(time: re.Match[str], hour_word: str) -> str:
    return f"{int(time[1])} {hour_word} {int(time[2]) or ''}"


def _english_clock(time: re.Match[str]) -> str:
    hour, minute, half = int(time[1]), int(time[2] or 0), time[3]
    if not minute and hour in (0, 24):
        return "midnight"
    if not minute and hour > 12:
        hour, half = hour - 12, "p"
    on_the_hour = "" if half else "o'clock"
    return f"{hour} {_pair(minute) or on_the_hour} {f'{half.upper()}-M' if half else ''}".strip()


def _pair(number: int) -> str:
    """The second half of a time or a year."""
    return f"oh {number}" if 0 < number < 10 else str(number or "")


def _year(century: str, year: str) -> str:
    return f"{century} {_pair(int(year)) or 'hundred'}"


def _ordinal(number: int) -> str:
    return f"{number}{'th' if 10 < number < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


_ENGLISH: list[_Rule] = [
    # A range, and not the groups of a telephone number or a code.
    (r"(?<![\w-])(\d{1,2}:\d\d ?(?:[ap]m)?|\d{1,2}(?:[ap]m)?)(?:-| ?– ?)(?=\d{1,3}(?![\d-]))", r"\1 to "),
    (r"(?<![\w-])([12]\d{3})[-–](?=[12]\d{3}(?![\d-]))|(?<=\d)–(?=\d)", r"\1 to "),
    (rf"{_CLOCK}(?: o['’]clock)?{_HALF_DAY}?", _english_clock),
    (rf"(?<![\d:.,])(1[0-2]|0?[1-9])(?:\.([0-5]\d))?{_HALF_DAY}", _english_clock),
    (rf"({_MONTH}) ([12]?\d|3[01])(?![\w:]|[.,]\d)", lambda day: f"{day[1]} {_ordinal(int(day[2]))}"),
    (rf"(\b[Tt]he )?\b([12]?\d|3[01]) ({_MONTH})\b", lambda day: f"the {_ordinal(int(day[2]))} of {day[3]}"),
    (rf"\b{_YEAR} to {_YEAR}", lambda years: f"{_year(years[1], years[2])} to {_year(years[3], years[4])}"),
    (
        rf"(\b(?:[Ii]n|[Ss]ince|[Uu]ntil|[Yy]ear|[Bb]efore)|{_MONTH}(?: \d\d?[a-z]{{2}})?,?) {_YEAR}",
        lambda year: f"{year[1]} {_year(year[2], year[3])}",
    ),
    (
        r"\b(1[1-9]|20)([1-9])0['’]?s\b",
        lambda decade: f"{decade[1]} {_DECADES[int(decade[2]) - 1]}",
    ),
    (r"(?:#|\bNo\. ?)(?=\d)", "number "),
    (r"(?<=\b[CF])#", " sharp"),
    (r"(?<=\d) ?\* ?(?=\d)", " times "),
    (r"~(?= ?\d)", "about "),
    (r" < ", " is less than "),
    (r" > ", " is more than "),
    (r"\bvs\b\.?", "versus"),
]
