import duckdb
import xlsxwriter

from paws.runtime.file_facts import describe_file


def test_a_workbook_is_described_by_its_sheets_and_their_first_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as workbook:
        sheet = workbook.add_worksheet("Orders")
        sheet.write_row(2, 0, ["Customer", "Größe"])
        sheet.write_row(3, 0, ["Zoë", 3])
        workbook.add_worksheet("Empty")
    described = describe_file(tmp_path / "book.xlsx").splitlines()
    assert described[1:] == [
        'sheet "Orders", 2 rows, beginning:',
        "Customer | Größe",
        "Zoë | 3.0",
        'sheet "Empty", 0 rows',
    ]


def test_a_parquet_file_and_a_wide_csv_file_are_described_by_their_columns(tmp_path):
    duckdb.sql("SELECT 1 AS id, 'a' AS name").write_parquet(str(tmp_path / "a.parquet"))
    assert describe_file(tmp_path / "a.parquet").endswith("columns: id INTEGER, name VARCHAR")
    (tmp_path / "wide.csv").write_text(",".join(f"column_{n}" for n in range(40)) + "\n")
    assert "column_39" in describe_file(tmp_path / "wide.csv")


def test_a_broken_workbook_is_still_described(tmp_path):
    (tmp_path / "book.xlsx").write_text("not a workbook")
    assert "not a workbook" in describe_file(tmp_path / "book.xlsx")
