import json

import pytest

from paws.planner.shapes import merged, shape_of
from paws.planner.signatures import show_shape


def shown(*values, words=()):
    return show_shape(merged(shape_of(value, words) for value in values))


@pytest.mark.parametrize(
    ("values", "shape"),
    [
        ([[{"id": 1, "due": None}, {"id": 2, "due": "x", "tags": []}]], "[{id: int, due: nothing|text, tags?: []}]"),
        ([[{"id": "a"}], "No events found.", []], "[{id}]|text"),
        ([{"total": 1, "items": []}, {"total": 2.5, "items": [True]}], "{total: number, items: [bool]}"),
        (["[{'id': 1, 'name': 'Ann'}]"], "text (READ AS list gives [{id: int, name}])"),
        (['{"id": 1}\n{"id": 2}'], "text (READ AS list gives [{id: int}])"),
        (["| Name | Team |\n|---|---|\n| Ann | Sales |\n| Bo | Sales |"], "text (READ AS list gives [{Name, Team}])"),
        (["{'id': 1}"], "text (READ AS record gives {id: int})"),
        (["[FILE] a.txt\n[DIR] b"], "text"),
        ([{"ann": 3, "bob": 5}], "{<key>: int}"),
        ([None], "nothing"),
    ],
)
def test_a_shape_names_fields_and_kinds(values, shape):
    assert shown(*values) == shape


@pytest.mark.parametrize(
    "value",
    [
        {"id": "secret", "text": "secret"},
        {"secret@example.com": {"id": 1}},
        {"secret": {"id": 1}, "other": {"id": 2}},
        {"total": 2, "items": {"Secret": "a", "Other": "b", "Third": "c"}},
        {"id": 1, "name": "x", "secret.txt": 4, "secret-20260301": 5, "A secret plan": 6},
        [{"secret": 1}, {"other": 2}],
        [{"secret": 1, "bob": 2, "cy": 3}, {"secret": 4, "bob": 5, "cy": 6}],
        {"secret": "away", "bob": 3, "cy": None},
        {"secret": "x"},
        "{'secret': [1], 'other': [2]}",
        "No secret was found.",
    ],
)
def test_no_value_and_no_key_that_is_data_is_kept(value):
    assert "secret" not in json.dumps(shape_of(value)).lower()


def test_keys_are_fields_if_the_tool_speaks_of_them():
    assert shown({"sunrise": "6", "sunset": "8"}, words={"sunrise", "sunset"}) == "{sunrise, sunset}"


def test_rows_of_different_queries_leave_the_fields_open():
    assert shown([{"id": 1, "name": "a"}], [{"total": 3, "count": 1}]).endswith(", …}]")


def test_a_deep_or_long_reply_has_a_small_shape():
    deep = []
    for _ in range(90):
        deep = [{"items": deep}]
    assert len(json.dumps(shape_of([deep] * 100_000))) < 600
