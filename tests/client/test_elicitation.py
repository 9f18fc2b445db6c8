"""A downstream server asks the user something, in the newest protocol revision and in the older ones."""

import asyncio

import pytest

from tests.support.fixture_server import fixture_entry, read_ledger, serving, until


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fixture")


@pytest.fixture(scope="module")
def asking(module_bench, folder):
    with serving(folder) as url:
        stdio = {"modern": fixture_entry(folder), "legacy": fixture_entry(folder, mode="legacy")}
        yield module_bench(stdio | {"http": {"url": url}, "legacy_http": {"url": url, "mode": "legacy"}})


async def parrot(message, form):
    assert list(form["properties"]) == ["answer"]
    return {"answer": message}


@pytest.mark.parametrize("name", ["modern", "legacy", "http", "legacy_http"])
async def test_a_question_is_answered_or_declined(asking, name):
    assert (await asking.value(f"{name}.elicit", {"message": "Red?"}, on_elicit=parrot))["answer"] == "Red?"
    assert (await asking.value(f"{name}.elicit"))["action"] == "decline"


@pytest.mark.parametrize("name", ["modern", "legacy"])
async def test_the_clock_stands_still_while_a_person_thinks(asking, name):
    async def slow(message, form):
        await asyncio.sleep(1.2)
        return {"answer": "late"}

    assert (await asking.value(f"{name}.elicit", on_elicit=slow, timeout=1))["answer"] == "late"


@pytest.mark.parametrize("name", ["modern", "http", "legacy_http"])
async def test_two_runs_each_see_only_their_own_question(asking, name):
    both = asyncio.Barrier(2)

    async def ask_as(run):
        async def answer(message, form):
            await both.wait()
            return {"answer": f"{run} saw {message}"}

        return (await asking.value(f"{name}.elicit", {"message": run}, run=run, on_elicit=answer))["answer"]

    assert await asyncio.gather(ask_as("one"), ask_as("two")) == ["one saw one", "two saw two"]


async def test_a_question_that_could_be_either_runs_is_shown_to_neither(asking, folder):
    shown = []

    async def note(message, form):
        shown.append(message)

    other = asyncio.create_task(asking.value("legacy.block", {"wait_for": "go"}, run="two", on_elicit=note))
    await until(lambda: read_ledger(folder, "block"))
    result = await asking.call("legacy.elicit", on_elicit=note)
    (folder / "go").touch()
    await other
    assert shown == []
    assert result.outcome == "failed"
    assert "mcpServers.legacy.shared" in result.error


@pytest.mark.parametrize("name", ["modern", "legacy", "legacy_http"])
async def test_cancelling_a_call_withdraws_its_question(asking, name):
    asked, withdrawn = asyncio.Event(), asyncio.Event()

    async def never(message, form):
        asked.set()
        try:
            await asyncio.Event().wait()
        finally:
            withdrawn.set()

    call = asyncio.create_task(asking.call(f"{name}.elicit", on_elicit=never))
    await asked.wait()
    call.cancel()
    await until(withdrawn.is_set)
