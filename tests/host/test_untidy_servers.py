"""READ AS and the guards, with other people's servers."""

from tests.support.engine import plan
from tests.support.host import hosting, write_config
from tests.support.loopback import Site
from tests.support.real_servers import duckdb_server, npm_server, playwright_server, sqlite_server

PEOPLE = "(1, 'O''Hara', null), (2, 'Müller', 'm@example.com')"
ROWS = [{"id": 1, "name": "O'Hara", "email": None}, {"id": 2, "name": "Müller", "email": "m@example.com"}]


def steps(*calls):
    """Each call is a tool, its arguments, and further clauses. Its value is the result of that number."""
    written = (
        f"Step {number}: Call\nUSE s.{tool}\n{f'WITH {arguments}' if arguments else ''}\nSAVE AS v{number}\n"
        + "\n".join(clauses)
        for number, (tool, arguments, *clauses) in enumerate(calls, 1)
    )
    results = ", ".join(f"v{number}: v{number}" for number in range(1, len(calls) + 1))
    return plan("\n".join([*written, f"RESULT {results}"]), "s: execute")


async def values(tmp_path, server, *calls):
    write_config(tmp_path / "home", mcpServers={"s": server, "comfyui": {"disabled": True}})
    async with hosting(tmp_path / "home") as host:
        status = await host.run(aol=steps(*calls))
    assert status["state"] == "succeeded", status
    return list(status["results"].values())


def folder(tmp_path):
    (tmp_path / "granted").mkdir()
    return tmp_path / "granted"


async def test_sqlite_gives_rows_and_a_failed_insert_is_a_failure(tmp_path):
    insert = ("write_query", f'query: "insert into people values {PEOPLE}"', "IF it fails THEN skip with feedback")
    found = await values(
        tmp_path,
        sqlite_server(folder(tmp_path) / "a.db"),
        ("create_table", 'query: "create table people (id int primary key, name text, email text)"'),
        (*insert, "READ AS number"),
        insert,
        ("read_query", 'query: "select * from people"', "READ AS list"),
        ("read_query", 'query: "select * from people where id = 2"', "READ AS record"),
        ("read_query", 'query: "select * from people where id = 3"', "READ AS list"),
        ("read_query", 'query: "select name from people where id = 1"', "READ AS text"),
    )
    assert found[1:] == [2, "Database error: UNIQUE constraint failed: people.id", ROWS, ROWS[1], [], "O'Hara"]


async def test_a_servers_own_error_patterns_replace_the_built_in_ones(tmp_path):
    found = await values(
        tmp_path,
        sqlite_server(folder(tmp_path) / "a.db", errorPatterns=["'affected_rows': 0"]),
        ("create_table", 'query: "create table t (a)"'),
        ("read_query", 'query: "select * from nope"'),
        ("write_query", 'query: "delete from t"', 'IF it fails THEN skip with "failed"'),
    )
    assert found[1:] == ["Database error: no such table: nope", "failed"]


async def test_duckdb_gives_rows_and_never_half_of_them(tmp_path):
    found = await values(
        tmp_path,
        duckdb_server(folder(tmp_path) / "a.duckdb"),
        ("execute_query", f'sql: "from (values {PEOPLE}) t(id, name, email)"', "READ AS list"),
        ("execute_query", 'sql: "select 2.50::decimal(9, 2)"', "READ AS number"),
        ("execute_query", "sql: \"select date '2026-03-01'\"", "READ AS date"),
        ("execute_query", 'sql: "from range(2000)"', "READ AS list", "IF validation fails THEN skip with feedback"),
    )
    assert found[:3] == [ROWS, 2.5, "2026-03-01"]
    assert "it says that it was truncated" in found[3]


async def test_the_filesystem_server_gives_lists_and_documents(tmp_path):
    granted, lines = folder(tmp_path), '{"a": 1}\n{"a": 2}\n'
    (granted / "a.jsonl").write_bytes(lines.encode())
    file = f'path: "{(granted / "a.jsonl").as_posix()}"'
    found = await values(
        tmp_path,
        npm_server("filesystem", str(granted)),
        ("directory_tree", f'path: "{granted.as_posix()}"', "READ AS list"),
        ("read_text_file", file, "READ AS list"),
        ("read_text_file", file, "READ AS text"),
    )
    assert found == [[{"name": "a.jsonl", "type": "file"}], [{"a": 1}, {"a": 2}], lines]


async def test_playwright_gives_what_the_page_holds(tmp_path):
    with Site() as site:
        site.pages["/"] = (200, "a,b")
        found = await values(
            tmp_path,
            playwright_server(folder(tmp_path)),
            ("browser_navigate", f'url: "{site.url}"'),
            ("browser_evaluate", "function: \"() => document.body.innerText.split(',')\"", "READ AS list"),
            ("browser_evaluate", 'function: "() => document.body.innerText"', "READ AS text"),
            (
                "browser_evaluate",
                "function: \"() => Object.fromEntries([['rows', []], ['more', false]])\"",
                "READ AS record",
            ),
            ("browser_take_screenshot", "", "READ AS reply", "CHECK first of v5.files is a png file"),
        )
    assert found[1:4] == [["a", "b"], "a,b", {"rows": [], "more": False}]
