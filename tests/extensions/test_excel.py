import zipfile
from datetime import date, datetime, time
from pathlib import Path

import pytest
from python_calamine import load_workbook
from xlsxwriter import Workbook

from paws_extensions.data import excel_reading
from paws_extensions.data.server import server
from tests.support.extension_calls import Caller

FORMATS = {date: "dd.mm.yyyy", datetime: "dd.mm.yyyy hh:mm", time: "hh:mm"}


@pytest.fixture
def call(tmp_path):
    return Caller(server, tmp_path)


def save(call, rows, corner=(0, 0), more=lambda workbook, sheet: None):
    """A tuple is a formula and its saved result."""
    with Workbook(call.workspace / "a.xlsx") as workbook:
        sheet = workbook.add_worksheet("Sales")
        for row, cells in enumerate(rows, corner[0]):
            for column, cell in enumerate(cells, corner[1]):
                if isinstance(cell, tuple):
                    sheet.write_formula(row, column, cell[0], None, cell[1])
                else:
                    style = workbook.add_format({"num_format": FORMATS.get(type(cell), "General")})
                    sheet.write(row, column, cell, style)
        more(workbook, sheet)
    return "a.xlsx"


async def test_a_report_reads_as_its_table(call):
    rows = [
        ["Sales, first quarter"],
        [],
        ["Name", "Zip", "Day", "Weight", "Paid", None],
        ["Zoë ", "01067", date(2026, 3, 1), 1.234, True],
        [],
        ["Jo", 10115, datetime(2026, 3, 2, 9, 30), ("=0.1+0.2", 0.1 + 0.2), False, "call back"],
        ["Al", None, time(8, 15), "2,50", None],
        ["Total", None, None, ("=SUM(E6:E9)", 4.034)],
    ]
    assert await call("parse_excel", path=save(call, rows, corner=(2, 1))) == [
        {"Name": "Zoë", "Zip": "01067", "Day": "2026-03-01", "Weight": 1.234, "Paid": True, "column_6": ""},
        {
            "Name": "Jo",
            "Zip": "10115",
            "Day": "2026-03-02T09:30:00",
            "Weight": 0.3,
            "Paid": False,
            "column_6": "call back",
        },
        {"Name": "Al", "Zip": "", "Day": "08:15:00", "Weight": 2.5, "Paid": None, "column_6": ""},
    ]


async def test_a_merged_label_belongs_to_each_of_its_rows(call):
    def merge(workbook, sheet):
        sheet.merge_range("A2:A3", "North")
        sheet.merge_range("C2:C3", 5)

    path = save(call, [["region", "town", "fee"], [None, "Oslo"], [None, "Åre"]], more=merge)
    assert await call("parse_excel", path=path) == [
        {"region": "North", "town": "Oslo", "fee": 5},
        {"region": "North", "town": "Åre", "fee": None},
    ]


async def test_a_failed_formula_does_not_pass_for_a_blank(call):
    rows = await call("parse_excel", path=save(call, [["a", "b"], ["x", 1], ["y", ("=1/0", "#DIV/0!")]]))
    assert "#DIV/0!" in await call.refusal("sum", items=rows, field="b")
    assert "B2 of Sales has never been" in await call.refusal(
        "parse_excel", path=save(call, [["a", "b"], ["x", ("=1", "")]])
    )


async def test_a_sheet_is_the_first_that_shows_something_unless_it_is_named(call):
    await call("write_excel", path="a.xlsx", items={"Empty": [], "2026": [{"n": 1}], "Last": [{"n": 2}]})
    for sheet, rows in [(None, [{"n": 1}]), ("last", [{"n": 2}]), (3, [{"n": 2}]), (2026, [{"n": 1}]), ("Empty", [])]:
        assert await call("parse_excel", path="a.xlsx", sheet=sheet) == rows
    assert "It has: Empty, 2026, Last" in await call.refusal("parse_excel", path="a.xlsx", sheet="Nope")


async def test_a_cover_sheet_is_not_taken_for_the_table(call):
    await call("write_excel", path="a.xlsx", items={"About": [{"Export": "March"}], "Data": [{"a": 1, "b": 2}]})
    assert "one of: About, Data" in await call.refusal("parse_excel", path="a.xlsx")


async def test_amounts_that_were_saved_as_text_are_numbers_and_codes_are_not(call):
    path = save(call, [["n", "zip", "paid", "section"], [1, "10115", "$1,234.50", "1.10"]])
    assert await call("parse_excel", path=path) == [{"n": 1, "zip": "10115", "paid": 1234.5, "section": "1.10"}]
    assert await call("parse_excel", path=save(call, [["n", "zip"], ["1", "01067"]])) == [{"n": 1, "zip": "01067"}]


async def test_text_stays_text_and_the_same_rows_make_the_same_file(call):
    texts = ["=1+1", "{=A1}", "+49 30", "@x", "123", "http://localhost/", "'=kept", "<r>x & y</r>", "a\nb"]
    items = [{"=name": text, "code": "42", "amount": -1.5, "ok": True} for text in texts]
    file = Path((await call("write_excel", path="a.xlsx", items=items))["path"])
    assert await call("parse_excel", path="a.xlsx") == items
    with zipfile.ZipFile(file) as archive:
        xml = archive.read("xl/worksheets/sheet1.xml")
    assert b"<f" not in xml
    assert b"hyperlink" not in xml
    assert Path((await call("write_excel", path="b.xlsx", items=items))["path"]).read_bytes() == file.read_bytes()


async def test_dates_and_long_numbers_are_saved_without_loss(call):
    items = [{"card": 4111111111111111, "day": "2026-03-01", "at": "2026-03-01T09:00:00+01:00", "tags": ["a"]}]
    file = await call("write_excel", path="a.xlsx", items=items, date_columns=["day", "at"], sheet="Cards")
    saved = load_workbook(file["path"]).get_sheet_by_name("Cards").to_python()
    assert saved[1] == ["4111111111111111", date(2026, 3, 1), datetime(2026, 3, 1, 9), '["a"]']


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"items": [{"a": "x" * 40_000}]}, "Item 1, field a has 40,000 characters"),
        ({"sheet": "a/b"}, "another name"),
        ({"date_columns": ["a"]}, "x, which is not a date"),
        ({"date_columns": ["b"]}, "No item has a field b"),
        ({"path": "a.xls"}, ".xlsx"),
    ],
)
async def test_what_a_workbook_cannot_hold_is_refused(call, arguments, words):
    assert words in await call.refusal("write_excel", **{"path": "a.xlsx", "items": [{"a": "x"}], **arguments})
    assert not list(call.workspace.iterdir())


async def test_what_is_no_workbook_or_too_large_is_refused(call, monkeypatch):
    (call.workspace / "b.xlsx").write_text("a,b\n1,2\n", encoding="utf-8")
    assert "use parse_csv" in await call.refusal("parse_excel", path="b.xlsx")
    path = save(call, [["a"]], more=lambda workbook, sheet: sheet.write("XFD1048576", 1))
    assert "stray cells" in await call.refusal("parse_excel", path=path)
    monkeypatch.setattr(excel_reading, "MOST_UNPACKED_BYTES", 100)
    assert "unpacks to" in await call.refusal("parse_excel", path=path)
