"""Each function, and arithmetic, against Python's own answer."""

import calendar
import json
import math
import re
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from itertools import chain
from zoneinfo import ZoneInfo

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from paws_aol.functions import FUNCTIONS, TABLE
from tests.support.values import BERLIN, refusal, worked_out

seeded = settings(
    derandomize=True, max_examples=40, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)

texts = st.text("abAB ,.ßé\n", max_size=8)
words = st.text("ab,", min_size=1, max_size=2)
decimals = st.decimals(-(10**4), 10**4, places=3)
# As a number or as text, like the cells of a table.
numbers = decimals.map(float) | decimals.map(str) | st.integers(-999, 999)
nonzero = numbers.filter(float)
small = st.integers(1, 6)
places = st.integers(0, 4)
lists = st.lists(st.integers(0, 5), max_size=6)
rows = st.lists(st.fixed_dictionaries({"n": numbers, "id": st.integers(0, 3)}), min_size=1, max_size=6)
records = st.dictionaries(words, st.integers(), max_size=3)
dates = st.dates(date(1900, 1, 1), date(2100, 1, 1))
clocks = st.datetimes(datetime(1975, 1, 1), datetime(2100, 1, 1)).map(lambda it: it.replace(microsecond=0, fold=0))
offsets = st.integers(-48, 56).map(lambda quarters: timezone(timedelta(minutes=15 * quarters)))
instants = st.builds(lambda clock, zone: clock.replace(tzinfo=zone), clocks, offsets)
times = (dates | clocks | instants).map(lambda it: it.isoformat())
moment = datetime.fromisoformat


def exact(number):
    return Fraction(str(number))


def half_away(number, places=0):
    return math.copysign(1, exact(number)) * int(abs(exact(number)) * 10**places + Fraction(1, 2)) / 10**places + 0.0


def aware(time):
    return moment(time).replace(tzinfo=moment(time).tzinfo or BERLIN)


def by_n(row):
    return exact(row["n"])


def months_on(day, months):
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1])).isoformat()


CASES = [
    ("a + b", (numbers, numbers), lambda a, b: float(exact(a) + exact(b))),
    ("a - b", (numbers, numbers), lambda a, b: float(exact(a) - exact(b))),
    ("a * b", (numbers, numbers), lambda a, b: float(exact(a) * exact(b))),
    ("a / b * c", (numbers, nonzero, numbers), lambda a, b, c: float(exact(a) / exact(b) * exact(c))),
    ("a + b * 1 day", (dates.map(str), small), lambda a, b: str(date.fromisoformat(a) + timedelta(b))),
    ("a + b", (instants.map(str), st.integers(-(10**7), 10**7)), lambda a, b: str(moment(a) + timedelta(seconds=b))),
    ("a - b", (times, instants.map(str)), lambda a, b: aware(a).timestamp() - moment(b).timestamp()),
    ("lowercase of a", (texts,), str.lower),
    ("uppercase of a", (texts,), str.upper),
    ("trim of a", (texts,), str.strip),
    ("length of a", (texts | lists,), len),
    ("slug of a", (texts,), lambda a: "-".join(re.findall("[a-z]+", a.casefold().replace("é", "e")))),
    ("split(a, b)", (texts, words), str.split),
    ("join(a, b)", (lists, words), lambda a, b: b.join(map(str, a))),
    ("replace(a, b, c)", (texts, words, texts), str.replace),
    ("slice(a, b, c)", (texts | lists, small, small), lambda a, b, c: a[b - 1 : c]),
    ("slice(a, b)", (texts | lists, small), lambda a, b: a[b - 1 :]),
    ("pad(a, b)", (st.integers(-99, 999), small), lambda a, b: f"{a:0{b}}"),
    ('extract(a, "a(b+)")', (texts,), lambda a: next(iter(re.findall("a(b+)", a)), None)),
    ("round(a, b)", (numbers, places), half_away),
    ("round of a", (st.integers(-99, 99).map(lambda n: n / 2),), half_away),
    ("floor of a", (numbers,), lambda a: math.floor(exact(a))),
    ("ceiling of a", (numbers,), lambda a: math.ceil(exact(a))),
    ("abs of a", (numbers,), lambda a: abs(float(a))),
    ("remainder(a, b)", (numbers, nonzero), lambda a, b: float(exact(a) % exact(b))),
    ("to_number of a", (numbers,), float),
    ('to_number(format_number(a, 3, "de"), "de")', (numbers,), float),
    ("to_text of a", (st.integers() | lists | st.booleans(),), json.dumps),
    ("fixed(a, b)", (numbers, places), lambda a, b: f"{half_away(a, b):.{b}f}"),
    ("format_number(a, b)", (numbers, places), lambda a, b: f"{half_away(a, b):,.{b}f}"),
    ("count of a", (lists | records | texts,), len),
    ("first of a", (rows,), lambda a: a[0]),
    ("last of a", (rows,), lambda a: a[-1]),
    ("item 1 of a", (rows,), lambda a: a[0]),
    ("sum of a", (st.lists(numbers, max_size=6),), lambda a: float(sum(map(exact, a)))),
    ('average(a, "n")', (rows,), lambda a: float(sum(map(by_n, a)) / len(a))),
    ('min(a, "n")', (rows,), lambda a: min(a, key=by_n)),
    ('max(a, "n")', (rows,), lambda a: max(a, key=by_n)),
    ("max(a, b)", (numbers, numbers), lambda a, b: max(a, b, key=exact)),
    ('sort(a, "n")', (rows,), lambda a: sorted(a, key=by_n)),
    ("sort of a", (st.lists(texts, max_size=5),), sorted),
    ("sort of a", (st.lists(times, max_size=5),), lambda a: sorted(a, key=lambda time: aware(time).timestamp())),
    ("reverse of a", (lists,), lambda a: list(reversed(a))),
    ("unique of a", (lists,), lambda a: list(dict.fromkeys(a))),
    ('unique(a, "id")', (rows,), lambda a: [r for i, r in enumerate(a) if r["id"] not in [s["id"] for s in a[:i]]]),
    ("flatten of a", (st.lists(lists, max_size=4),), lambda a: list(chain(*a))),
    ("chunks(a, b)", (lists, small), lambda a, b: [a[i * b :][:b] for i in range(math.ceil(len(a) / b))]),
    ("range(a, b, c)", (st.integers(-9, 9), st.integers(-9, 9), small), lambda a, b, c: list(range(a, b + 1, c))),
    ("range(0, a / 10, 0.1)", (small,), lambda a: [float(Decimal(n) / 10) for n in range(a + 1)]),
    (
        "range(a, a + b * 1 day)",
        (dates.map(str), small),
        lambda a, b: [str(moment(a).date() + timedelta(n)) for n in range(b + 1)],
    ),
    ("keys of a", (records,), list),
    ("values of a", (records,), lambda a: list(a.values())),
    ("entries of a", (records,), lambda a: [{"key": key, "value": a[key]} for key in a]),
    ("merge(a, b)", (records, records), lambda a, b: {**a, **b}),
    (
        "to_time of a",
        (dates.map(lambda it: f"{it.day} {it:%B %Y}"),),
        lambda a: str(datetime.strptime(a, "%d %B %Y").date()),
    ),
    (
        'to_time(a, "%d/%m/%Y %H.%M")',
        (clocks.map("{:%d/%m/%Y %H.%M}".format),),
        lambda a: datetime.strptime(a, "%d/%m/%Y %H.%M").isoformat(),
    ),
    (
        'format_time(a, "%a %-d %B %Y %H:%M %z")',
        (times,),
        lambda a: f"{aware(a):%a} {moment(a).day} {aware(a):%B %Y %H:%M %z}",
    ),
    ("date of a", (times,), lambda a: str(moment(a).date())),
    ("weekday of a", (times,), lambda a: calendar.day_name[moment(a).weekday()]),
    ("add_months(a, b)", (dates.map(str), st.integers(-30, 30)), lambda a, b: months_on(date.fromisoformat(a), b)),
    (
        'in_zone(a, "Asia/Tokyo")',
        (times,),
        lambda a: aware(a).astimezone(UTC).astimezone(ZoneInfo("Asia/Tokyo")).isoformat(),
    ),
    (
        "default(a.x, 7)",
        (st.dictionaries(st.just("x"), st.none() | st.integers(0, 1)),),
        lambda a: 7 if a.get("x") is None else a["x"],
    ),
]


@pytest.mark.parametrize(("written", "arguments", "python"), CASES, ids=[case[0] for case in CASES])
@seeded
@given(data=st.data())
def test_a_function_gives_what_python_gives(written, arguments, python, data):
    drawn = [data.draw(each) for each in arguments]
    assert worked_out(written, **dict(zip("abc", drawn, strict=False))) == python(*drawn)


def test_every_function_that_needs_no_file_has_such_a_test():
    tested = {re.match(r"\w+", written)[0] for written, _, _ in CASES}
    assert [FUNCTIONS[name] for name in FUNCTIONS if name not in tested] == TABLE["Files"]


@pytest.mark.parametrize(
    ("written", "wanted"),
    [
        (
            "[19.99 * 100, 1.10 * 3, 1 / 3 * 3, third * 3, round(2.675, 2), round(1250, -2)]",
            [1999, 3.3, 1, 1, 2.68, 1300],
        ),
        ('"12345678901234567890" + 1', 12345678901234567891),
        ('[fixed(-0.001, 2), format_number(12345678, 0, "en-IN")]', ["0.00", "1,23,45,678"]),
        ('unique([1, 1.0, true, "1", [1], [true], {a: 1}, {a: 1}])', [1, True, "1", [1], [True], {"a": 1}]),
        ('[slug of "Café & Co.", slug of "हिन्दी पाठ", LOWER("A"), ceil(1.2)]', ["cafe-co", "हिन्दी-पाठ", "a", 2]),
        ("[range(3, 1), range(3, 1, -1), default(max of [], 0), default(1, 1 / 0)]", [[], [3, 2, 1], 0, 1]),
        ('"2026-03-01 09:00:00" + 90 minutes', "2026-03-01 10:30:00"),
        ('["2026-03-01" - 1 week, "2026-03-01" + 9 hours]', ["2026-02-22", "2026-03-01T09:00:00"]),
        (
            '["2026-03-01T09:00Z" + 1 hour, "2026-03-01T09:00" + 5 seconds]',
            ["2026-03-01T10:00Z", "2026-03-01T09:00:05"],
        ),
        ('1 hour + "2026-03-01T09:00:00.120+0100"', "2026-03-01T10:00:00.120+0100"),
        ('to_time of "Thu, 5 Mar 2026 10:00 GMT+2"', "2026-03-05T10:00:00+02:00"),
        ('[to_time("13/06/2026"), to_time("2026/03/06")]', ["2026-06-13", "2026-03-06"]),
        ('to_time(1700000000, "%s")', "2023-11-14T22:13:20Z"),
    ],
)
def test_a_result_has_the_form_that_people_expect(written, wanted):
    assert json.dumps(worked_out(written, third=1 / 3)) == json.dumps(wanted)


@pytest.mark.parametrize(
    ("written", "wanted"),
    [
        ('"2026-03-28 09:00" + 1 day', "2026-03-29 09:00"),
        ('"2026-03-29" + 9 hours', "2026-03-29T09:00:00"),
        ('"2026-03-29 01:30" + 1 hour', "2026-03-29 03:30"),
        ('"2026-10-25 02:30" + 30 minutes', "2026-10-25 02:00+01:00"),
        ('("2026-03-29 04:00" - "2026-03-29 00:00") / 1 hour', 3),
        ('("2026-03-30" - "2026-03-28") / 1 day', 2),
        ('count of range("2026-03-29", "2026-03-29 23:00", 1 hour)', 23),
        ('count of range("2026-03-28 09:00", "2026-03-30 09:00")', 3),
    ],
)
def test_a_change_of_the_clocks_moves_neither_a_day_nor_a_duration(written, wanted):
    assert worked_out(written) == wanted


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ('to_time("03/06/2026")', "could be 2026-03-06 or 2026-06-03"),
        ('to_time("5 March 26")', "ambiguous"),
        ('to_time("March 2026")', "lacks the day"),
        ('to_time("5 March 2026 10:00 CST")', "Give an offset"),
        ('to_time("5 March", "%d %B")', "no year"),
        ('format_time("2026-03-05", "YYYY-MM-DD")', "strftime"),
        ('in_zone("2026-03-05", "Europe/Pari")', "`Europe/Paris`"),
        ('"2026-03-05" - days', "days * 1 day"),
        ('"9999-12-31" + 1 day', "[too_large]"),
        ('to_number("1,234.50")', "locale"),
        ('to_number("NaN")', "not a plain number"),
        ('"1,5" + 1', "`to_number`"),
        ("sum([1, nothing])", "Item 2 is nothing"),
        ('sum([{a: 1}, {b: 2}], "a")', "Item 2 has no field `a`"),
        ("average of []", "is empty"),
        ('join(["a", nothing], "")', "Item 2 is nothing"),
        ('sort([1, "a"])', "a mix"),
        ('slice("abc", 0)', "count from 1"),
        ("remainder(1, 0)", "zero"),
        ("range(1, 2, 0)", "zero"),
        ("range(1, 1e12)", "more than 1,000,000 items"),
        ('range("2000-01-01 00:00", "2026-01-01 00:00", 1 second)', "more than 1,000,000 items"),
        ('replace(long, "a", long)', "50,000,000 characters"),
        ("join(range(1, 10000), long)", "50,000,000 characters"),
        ("fixed(1, 1e9)", "up to 100"),
        ('extract("{long}!", "^(a|aa)+$")', "limit of 1 second"),
        ('extract("a", "((a{1000}){1000}){1000}")', "counted repeats"),
        ("[range(1, 1000000) FOR EACH n IN range(1, 1000000)]", "more than 5,000,000 items"),
    ],
)
def test_a_function_with_no_right_answer_says_why(written, said):
    assert said in refusal(written, days=60, long="a" * 10_000)
