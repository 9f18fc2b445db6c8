"""The columns of a workbook or a Parquet file. A stranger's file can crash their readers, so a child process looks."""

import json
import subprocess
import sys
from itertools import islice
from pathlib import Path

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods", ".parquet")
READ_SECONDS = 5  # for the child to read the file; a brief does without the columns of a slower one
MOST_SHEETS = 8
ROWS_SHOWN = 3


def describe_tables(path: Path) -> str:
    """Nothing, where the file cannot be read."""
    command = [sys.executable, "-P", __file__, str(path.absolute())]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=READ_SECONDS, check=True)
    except subprocess.SubprocessError:
        return ""
    return "\n".join(json.loads(done.stdout))


def _sheets(path: str) -> list[str]:
    from python_calamine import CalamineWorkbook

    workbook, lines = CalamineWorkbook.from_path(path), []
    for name in workbook.sheet_names[:MOST_SHEETS]:
        sheet = workbook.get_sheet_by_name(name)
        lines.append(f'sheet "{name}", {sheet.height} rows' + ", beginning:" * bool(sheet.height))
        rows = (row for row in sheet.iter_rows() if any(cell != "" for cell in row)) if sheet.height else ()
        lines += [" | ".join(map(str, row)) for row in islice(rows, ROWS_SHOWN)]
    return lines


def _parquet(path: str) -> list[str]:
    import duckdb

    table = duckdb.read_parquet(path)
    return ["columns: " + ", ".join(f"{name} {kind}" for name, kind in zip(table.columns, table.types, strict=True))]


if __name__ == "__main__":
    print(json.dumps((_parquet if sys.argv[1].lower().endswith(".parquet") else _sheets)(sys.argv[1])))
