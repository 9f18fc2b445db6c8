"""Names the AOL form for a function that another language has."""

from paws_aol.functions import FUNCTIONS
from paws_schemas.nearest import nearest

_FORMS = {
    "len": "Write `count of x` for a list, or `length of x` for text.",
    "now today": "Write `now` or `today`, without brackets.",
    "filter map select where pluck": "Build a list: `[x.name FOR EACH x IN list IF condition]`.",
    "any all": "Write `[x FOR EACH x IN list IF condition] is not empty`.",
    "find lookup index_of": "Write `first of [x FOR EACH x IN list IF condition]`; in text, use `extract`.",
    "enumerate zip": "Write `[other[i - 1] FOR EACH x IN list, NUMBERED i]`.",
    "if iif when": "Write `(a IF condition OTHERWISE b)`.",
    "concat format": 'Insert values into text, like "{a}{b}", and join lists with `+`.',
    "append push": "Write `list + [item]`.",
    "contains includes startswith starts_with endswith ends_with match matches exists is_empty": (
        "That is a condition: `x contains y`, `x starts with y`, `x ends with y`, `x matches y`, `x exists`."
    ),
    "add_days add_hours add_minutes add_time date_add timedelta days hours minutes": (
        "Write `time + 90 minutes`, or with a name `time + n * 1 day`."
    ),
    "days_between date_diff diff": "A time minus a time is seconds: `(a - b) / 1 day`.",
    "year month day hour minute time": 'Write `format_time(time, "%Y")`, with %m, %d, %H or %M.',
    "int float number parse_number": "Write `to_number(x)`, and `floor` or `round` for a whole number.",
    "str string text": "Write `to_text(x)`.",
    "substring substr take limit head top left right": "Write `slice(x, first, last)`, counting from 1.",
    "sort_desc descending": 'Write `reverse of sort(list, "field")`.',
    "get": "Write `default(record[key], fallback)`.",
    "items": "Write `entries of record`.",
    "group group_by": "Use the tool `data.group` or `data.sql`.",
    "basename filename": 'Write `last of split(path, "/")`.',
}
_HINTS = {name: hint for names, hint in _FORMS.items() for name in names.split()}


def hint_for(name: str) -> str:
    return _HINTS.get(name) or nearest(name, FUNCTIONS) or f"The functions are {', '.join(FUNCTIONS)}."
