import pytest

from paws_aol.revision import consent_reasons
from tests.support.checking import ORDERS, codes, only_problem, parsed

INPUTS = 'word: "a"\nprice: 2\ndue: required date\nany: required'


@pytest.mark.parametrize(
    "value",
    [
        '[o.customer.name FOR EACH o IN sort(found.orders, "id") IF o.id is more than word]',
        'max(found.orders, "id").id + word + max(price, any)',
        "(first of flatten of chunks(reverse of found.orders, 2)).id",
        "[e.key FOR EACH e IN entries of merge(found, {more: 1})]",
        "weekday of (due + 1 day) IF (today - due) / 1 day is 3 OTHERWISE found[word]",
        '[format_time(t, "%H") FOR EACH t IN range(now, now + 2 hours, 1 hour)]',
        '"{price * 2} p {font-size} {word: red} {1-5}"',
        "default(any.missing, 0)",
    ],
)
def test_a_value_that_can_work_is_accepted(value):
    assert codes(f"{ORDERS}RESULT it: {value}", inputs=INPUTS) == []


@pytest.mark.parametrize(
    ("value", "said"),
    [
        ("[o.idd FOR EACH o IN found.orders]", "Did you mean `id`?"),
        ('(first of [o FOR EACH o IN unique(found.orders, "id")]).idd', "[unknown_field]"),
        ('sort(found.orders, "idd")', "Did you mean `id`?"),
        ("merge(found, {more: 1}).mor", "Did you mean `more`?"),
        ("(first of entries of found).name", "`key`, `value`"),
        ("found.orders[price].idd", "[unknown_field]"),
        ("default(found.totl, 0)", "Did you mean `total`?"),
        ("(found IF price is 1 OTHERWISE found.orders[0]).nope", "[unknown_field]"),
        ("[1 FOR EACH o IN found.orders] + [o]", "ends with it"),
        ("sum of found", "Did you mean `found.orders`?"),
        ("join(lowercase of word, word)", "needs a list"),
        ('word + " items"', '"{a}{b}"'),
        ("word + word", "[adds_texts]"),
        ("due + today", "[wrong_type]"),
        ("due * 2", "[wrong_type]"),
        ("due + 30", "`30 days`"),
        ("tomorrow", "`today + 1 day`"),
        ('to_time("03/06/2026")', "ambiguous"),
        ('format_time(now, "YYYY")', "strftime"),
        ('in_zone(now, "Paris")', "no time zone"),
        ('(1 IF word matches "(" OTHERWISE 2)', "not a valid pattern"),
        ("range(1, 1e9)", "1,000,000"),
        ('"{price * prise}"', "Did you mean `price`?"),
        ('"{price:.2f}"', "`fixed(x, 2)`"),
        ('"{ word }"', "Remove the spaces"),
        ('"{len(word)}"', "`length of x`"),
        ('(1 IF "missing.txt" exists OTHERWISE 2)', '`{path: "missing.txt"} exists`'),
    ],
)
def test_a_value_that_cannot_be_meant_is_explained_once(value, said):
    assert said in only_problem(f"{ORDERS}RESULT it: {value}", inputs=INPUTS)


def test_the_type_of_a_function_is_held_against_the_tool():
    call = "Step 1: Refund\nUSE shop.refund\nWITH order_id: {}"
    assert codes(call.format("round(19.99 * 100)")) == []
    assert codes(call.format('split(word, ",")'), inputs=INPUTS) == ["wrong_type"]


@pytest.mark.parametrize(
    ("before", "after", "needs_consent"),
    [
        ("round(a) is 1", "floor(a) is 1", True),
        ("round(a, 2) is 1", "round(a, 1) is 1", True),
        ("[x FOR EACH x IN a IF x is 1] is empty", "[x FOR EACH x IN a IF false] is empty", True),
        ('"{a * 2}" is "2"', '"{a * 3}" is "2"', True),
        ('a starts with "b"', 'a contains "b"', True),
        ('lower(a) is "b"', 'lowercase of a is "b"', False),
    ],
)
def test_a_changed_function_in_a_check_needs_consent(before, after, needs_consent):
    old, new = (parsed(f"Step 1: Get\nUSE shop.names\nSAVE AS a\nCHECK {check}") for check in (before, after))
    assert bool(consent_reasons(old, new)) is needs_consent
