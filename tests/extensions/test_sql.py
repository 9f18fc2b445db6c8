import csv
import json
import random
import threading
from collections import Counter
from decimal import Decimal

import anyio
import duckdb
import pytest

from paws_extensions.data import sql
from paws_extensions.data.server import server
from tests.support.extension_calls import Caller
from tests.support.loopback import Loopback

ORDERS = [
    {"id": 1, "who": "O'Hara", "total": 0.1, "paid": True, "to": {"town": "Oslo"}, "tags": ["a", "b"], "note": None},
    {"id": 2, "who": "", "total": 0.2, "paid": False, "to": {"town": "Åre"}, "tags": [], "note": None},
    {"id": 3, "who": None, "total": 1999, "paid": None, "to": None, "tags": ["a"], "note": None},
]


@pytest.fixture
def call(tmp_path):
    (tmp_path / "work").mkdir()
    return Caller(server, tmp_path / "work")


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("select * from t", ORDERS),
        ("select sum(total) as s, max(total * 3) filter (id = 1) as m from t;", [{"s": 1999.3, "m": 0.3}]),
        ('select "to".town from t where paid', [{"town": "Oslo"}]),
        (
            "select tag, count(*) n from t, unnest(tags) u(tag) group by 1 order by 1",
            [{"tag": "a", "n": 2}, {"tag": "b", "n": 1}],
        ),
        ("select a.id, b.id from t a join t b on b.id = a.id + 2", [{"id": 1, "id_2": 3}]),
        ("select sum(note) s, max(lower(note)) l from t", [{"s": None, "l": None}]),
        ("pivot (select paid, id from t where id < 3) on paid using sum(id)", [{"false": 2, "true": 1}]),
        (
            "select '2026-03-01'::date + 1 d, '2026-03-01 09:00'::timestamp t, interval 90 minutes i",
            [{"d": "2026-03-02", "t": "2026-03-01T09:00:00", "i": 5400}],
        ),
    ],
)
async def test_a_query_over_records_gives_plain_exact_values(call, query, rows):
    assert await call("sql", query=query, tables={"t": ORDERS}) == rows


@pytest.mark.parametrize(
    "items",
    [
        [{"a": "2026-03-01", "b": "007", "c": 12345678901234567890, "d": 0.30000000000000004, "e": 1e-30}],
        [{"a": [1, {"b": 2}], 'odd "name"; drop': {}}, {"a": "x", 'odd "name"; drop': {"A": 1, "a": 2}}],
    ],
)
async def test_records_come_back_as_they_went_in(call, items):
    assert await call("sql", query='from "my ""table"""', tables={'my "table"': items}) == items


async def test_orders_in_a_file_are_joined_to_customers_in_a_list(call):
    draw = random.Random(1)
    orders = [(draw.randrange(500), Decimal(draw.randrange(1, 99_999)) / 100) for _ in range(5000)]
    lines = "".join(f"{who};{str(amount).replace('.', ',')} €\n" for who, amount in orders)
    (call.workspace / "orders.csv").write_bytes(f"Orders of März\n\ncustomer;amount\n{lines}".encode("cp1252"))
    totals = Counter()
    for who, amount in orders:
        totals[f"c{who}"] += amount
    found = await call(
        "sql",
        query="select name, sum(amount) total from orders join customers on id = customer group by 1 order by 2 desc",
        tables={"orders": "orders.csv", "customers": [{"id": n, "name": f"c{n}"} for n in range(500)]},
    )
    assert {row["name"]: row["total"] for row in found} == {name: float(total) for name, total in totals.items()}


async def test_a_parameter_is_a_value_whatever_it_holds(call):
    query, tables = "select id from t where who = $who or total * 3 = $triple or id in $ids", {"t": ORDERS}
    assert await call(
        "sql", query=query, tables=tables, parameters={"who": "' or 1=1 --", "triple": 0.6, "ids": [3]}
    ) == [
        {"id": 2},
        {"id": 3},
    ]
    assert await call("sql", query="select id from t where who = ?", tables=tables, parameters=["O'Hara"]) == [
        {"id": 1}
    ]


async def test_a_day_with_no_rows_gives_no_rows(call):
    (call.workspace / "a.csv").write_text("id,amount\n", encoding="utf-8")
    query = "select t.who, sum(o.n) from t join o using (id) where o.due::date < today() and kind = 'x' group by 1"
    assert await call("sql", query=query, tables={"t": ORDERS, "o": []}) == []
    assert await call("sql", query="select count(*) n, sum(amount) s from o", tables={"o": "a.csv"}) == [
        {"n": 0, "s": None}
    ]


@pytest.mark.parametrize("suffix", sql.OUTPUT_SUFFIXES)
async def test_an_output_file_holds_the_rows_and_is_a_table_in_turn(call, suffix):
    rows = [{"who": "=1+1", "zip": "01067", "total": 0.1}, {"who": 'Zoë, "Z"', "zip": "10115", "total": None}]
    file = await call("sql", query="from t", tables={"t": rows}, output=f"out/a[1]{suffix}")
    assert (file["name"], file["rows"]) == (f"a[1]{suffix}", 2)
    assert await call("sql", query="from t", tables={"t": file}) == rows
    assert [path.name for path in (call.workspace / "out").iterdir()] == [file["name"]]


async def test_a_formula_in_a_csv_output_stays_text(call):
    file = await call("sql", query="select '=1+1' a", tables={}, output="a.csv")
    with open(file["path"], encoding="utf-8", newline="") as saved:
        assert list(csv.reader(saved)) == [["a"], ["'=1+1"]]


async def test_a_file_takes_the_options_of_its_reader(call):
    await call("write_excel", path="a.xlsx", items={"One": [{"n": 1}], "Two": [{"n": 2}]})
    (call.workspace / "b.csv").write_text("n\n1.234\n", encoding="utf-8")
    (call.workspace / "c.json").write_text(json.dumps({"count": 1, "items": [{"n": 4}]}), encoding="utf-8")
    tables = {"a": {"path": "a.xlsx", "sheet": "Two"}, "b": {"path": "b.csv", "decimal": ","}, "c": "c.json"}
    assert await call("sql", query="select a.n + b.n + c.n as n from a, b, c", tables=tables) == [{"n": 1240}]


@pytest.mark.parametrize(
    "query",
    [
        "from read_text('{outside}')",
        "from '{outside}'",
        "from read_csv('{inside}')",
        "from glob('{folder}/*')",
        "from read_csv('{url}/a.csv')",
        "from query('from read_text(''{outside}'')')",
        "copy (select 1) to '{folder}/new.csv'",
        "attach '{folder}/new.db'",
        "install httpfs from '{url}'",
        "load httpfs",
        "set enable_external_access = true; from read_text('{outside}')",
        "from sqlite_scan('{outside}', 't')",
    ],
)
async def test_a_query_reaches_no_other_file_no_network_and_no_extension(call, tmp_path, query):
    class Site(Loopback):
        def answer(self, *request):
            asked.append(request)
            return 200, "secret"

    asked, outside, inside = [], tmp_path / "outside.csv", call.workspace / "inside.csv"
    for file in (outside, inside):
        file.write_text("word\nsecret\n", encoding="utf-8")
    with Site() as site:
        query = query.format(outside=outside, inside=inside, folder=tmp_path, url=site.url)
        assert "secret" not in await call.refusal("sql", query=query, tables={})
    assert not asked
    assert sorted(path.name for path in tmp_path.iterdir()) == ["outside.csv", "work"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"query": "select totl from t"}, "t(id BIGINT, who VARCHAR, total DECIMAL"),
        ({"query": "select sum(who) from t"}, "Cast text"),
        ({"query": "select * from t where who = O'Hara"}, "parameters"),
        ({"query": "select $missing"}, "parameters"),
        ({"query": "delete from t"}, "one SELECT"),
        ({"query": ""}, "one SELECT"),
        ({"query": "select 1 / 0"}, "zero"),
        ({"query": "select 'nan'::double"}, "not a number"),
        ({"query": "from range(11)"}, 'output: "result.csv"'),
        ({"query": "from t", "output": "a.txt"}, ".csv"),
        ({"query": "from t", "output": "../a.csv"}, "folders.write"),
        ({"query": "select id / (id - 3) from t", "output": "a.csv"}, "zero"),
        ({"query": "from t", "tables": {"t": "../a.csv"}}, "folders.read"),
        ({"query": "from t", "tables": {"t": "a.csv"}, "output": "a.csv"}, "also one of the tables"),
        ({"query": "from t", "tables": {"t": {"path": "a.csv", "seperator": ";"}}}, "no option seperator"),
        ({"query": "from t", "tables": {"t": "a.csv"}}, "Line 2, column b: 1.234 could be"),
    ],
)
async def test_a_bad_query_is_refused_with_a_way_out_and_nothing_is_lost(call, monkeypatch, arguments, words):
    monkeypatch.setattr(sql, "MOST_ROWS_GIVEN", 10)
    (call.workspace / "a.csv").write_bytes(b"a;b\nx;1.234")
    assert words in await call.refusal("sql", **{"tables": {"t": ORDERS}, **arguments})
    assert {path.name: path.read_bytes() for path in call.workspace.iterdir()} == {"a.csv": b"a;b\nx;1.234"}


async def test_a_cancelled_query_stops(call, monkeypatch):
    started, ended = threading.Event(), threading.Event()
    records, connect = sql.Query.records, duckdb.connect

    def watched(query):
        try:
            return records(query)
        finally:
            ended.set()

    def with_signal(**options):
        database = connect(**options)
        database.create_function("started", lambda: started.set() or 1, [], "BIGINT", side_effects=True)
        return database

    monkeypatch.setattr(sql.Query, "records", watched)
    monkeypatch.setattr(duckdb, "connect", with_signal)
    endless = "select sum(range + (select started())) from range(1e15::bigint)"
    async with anyio.create_task_group() as group:
        group.start_soon(lambda: call("sql", query=endless, tables={}))
        assert await anyio.to_thread.run_sync(started.wait, 60)
        group.cancel_scope.cancel()
    assert await anyio.to_thread.run_sync(ended.wait, 60)
