import asyncio
import shutil
import sqlite3
from contextlib import closing

import pytest

from paws.config.home import Home
from paws.state import database
from paws.state.migrations import MIGRATIONS
from paws.state.state_manager import Store
from paws_schemas.errors import StoreError

SECOND = (
    "ALTER TABLE runs ADD COLUMN colour TEXT DEFAULT 'red'",
    "CREATE TRIGGER paint AFTER INSERT ON runs BEGIN SELECT 1; SELECT 2; END",
)


async def fill(home):
    store = await Store.open(home)
    await store.initialize_state("run-1", {"title": "Kept", "plan": None, "padding": "x" * 30_000})
    await store.close()


def query(home, statement):
    with closing(sqlite3.connect(home.database, isolation_level=None)) as db:
        return db.execute(statement).fetchall()


def contents(home):
    return {path.name: path.read_bytes() for path in home.root.glob("paws.db*") if path.name != "paws.db-shm"}


async def refusal(home):
    before = contents(home)
    with pytest.raises(StoreError) as refused:
        await Store.open(home)
    assert contents(home) == before
    assert "has not been touched" in refused.value.hint
    return refused.value


async def test_many_who_open_a_new_store_at_once_migrate_it_once(tmp_path):
    for number in range(10):
        stores = await asyncio.gather(*(Store.open(Home(tmp_path / str(number))) for _ in range(8)))
        await asyncio.gather(
            *(each.initialize_state(f"run-{id(each)}", {"title": "", "plan": None}) for each in stores)
        )
        await asyncio.gather(*(each.close() for each in stores))
        assert query(stores[0].home, "SELECT count(*), journal_mode FROM runs, pragma_journal_mode") == [(8, "wal")]


async def test_a_migrated_store_keeps_its_runs_and_has_the_schema_of_a_new_one(home, tmp_path, monkeypatch):
    await fill(home)
    monkeypatch.setattr(database, "MIGRATIONS", (*MIGRATIONS, SECOND))
    await fill(new := Home(tmp_path / "new"))
    for _ in range(2):
        store = await Store.open(home)
        assert (await store.find("run-1")).view.title == "Kept"
        await store.close()

    schema = "SELECT name, sql FROM sqlite_master ORDER BY name"
    assert query(home, schema) == query(new, schema)
    assert query(home, "SELECT colour, user_version FROM runs, pragma_user_version") == [("red", len(MIGRATIONS) + 1)]


async def test_a_migration_that_fails_leaves_the_store_as_it_was(home, monkeypatch):
    await fill(home)
    before = contents(home)
    monkeypatch.setattr(database, "MIGRATIONS", (*MIGRATIONS, (*SECOND, "SELECT * FROM nowhere")))

    with pytest.raises(StoreError, match="nowhere"):
        await Store.open(home)
    assert contents(home) == before


async def test_a_store_from_a_newer_release_is_refused_untouched(home):
    await fill(home)
    query(home, "PRAGMA user_version = 99")

    error = await refusal(home)
    assert error.code == "store_too_new"
    assert "Upgrade PAWS" in error.hint


async def test_a_newer_store_that_was_left_by_a_crash_is_refused_with_its_wal_untouched(home, tmp_path):
    await fill(home)
    with closing(sqlite3.connect(home.database, isolation_level=None)) as db:
        db.execute("PRAGMA user_version = 99")
        crashed = Home(shutil.copytree(home.root, tmp_path / "crashed"))

    assert (await refusal(crashed)).code == "store_too_new"
    assert contents(crashed)["paws.db-wal"]


DAMAGE = {
    "its header": lambda whole: b"\0" * 16 + whole[16:],
    "cut short": lambda whole: whole[: len(whole) // 2],
    "a page in the middle": lambda whole: whole[: 4096 * 2] + b"\xff" * 4096 + whole[4096 * 3 :],
    "text": lambda whole: b"Dear diary, " * 100,
}


@pytest.mark.parametrize("outdated", [False, True])
@pytest.mark.parametrize("damage", DAMAGE)
async def test_a_damaged_store_is_refused_untouched_and_is_not_migrated(home, monkeypatch, damage, outdated):
    await fill(home)
    home.database.write_bytes(DAMAGE[damage](home.database.read_bytes()))
    if outdated:
        monkeypatch.setattr(database, "MIGRATIONS", (*MIGRATIONS, SECOND))

    error = await refusal(home)
    assert error.code == "store_damaged"
    assert "backup" in error.hint


async def test_another_programs_database_is_refused_untouched(home):
    query(home, "CREATE TABLE recipes (name)")
    assert "another program's" in (await refusal(home)).message


async def test_a_store_that_is_marked_read_only_is_refused_until_that_is_mended(home):
    await (await Store.open(home)).close()
    home.database.chmod(0o400)
    with pytest.raises(StoreError, match=r"paws\.db is not writable"):
        await Store.open(home)

    home.database.chmod(0o600)
    store = await Store.open(home)
    assert (await store.initialize_state("run-1", {"title": "A run", "plan": None})).number == 1
    await store.close()
