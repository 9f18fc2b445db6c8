"""The untidy benchmark itself: its briefs, its judge, and the relay through which a model does its jobs."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from benchmarks.planner.relay.link import ROOT
from benchmarks.planner.untidy.judging import mentions
from benchmarks.planner.untidy.servers import configuration, office_server
from benchmarks.planner.untidy.trial import JOBS, SETS
from benchmarks.planner.untidy.world import World
from paws.planner.brief import write_brief
from paws.planner.request import PlanRequest, Setting
from paws.service.core import Service
from paws_schemas.catalog import Catalog
from tests.support.catalogs import five_hundred_tools
from tests.support.host import write_config


@pytest.fixture
def world(tmp_path):
    made = World(tmp_path / "company")
    made.reset()
    return made


def tools_named(brief):
    listed = brief.partition('<data name="tools">')[2].partition("</data>")[0]
    names = set(re.findall(r"(?m)^([\w.-]+)\(", listed))
    for extension, section in re.findall(r"(?ms)^## (\w+):(.*?)(?=^## |\Z)", listed):
        names |= {
            f"{extension}.{name}" for line in re.findall(r"(?m)^(?:Also|Tools):(.*)", section) for name in line.split()
        }
    return names


async def test_every_brief_names_every_tool_of_the_user_also_among_120_more(world, tmp_path):
    write_config(tmp_path / "home", **configuration(world))
    async with Service.open(tmp_path / "home") as service, service.setup() as setup:
        catalog = await setup.catalog()
    crowded = Catalog(extensions={each.name: each for each in five_hundred_tools()[:6]} | catalog.extensions)
    setting = Setting(datetime.now(UTC), writable=[str(world.files)])
    for tools in (catalog, crowded):
        own = {f"{name}.{tool}" for name, each in tools.extensions.items() if not each.bundled for tool in each.tools}
        for job in JOBS.values():
            request = PlanRequest(job.text.format(files=world.files, portal="http://127.0.0.1:1"), setting=setting)
            for brief in (write_brief(request, tools), write_brief(replace(request, language=False), tools)):
                assert set(job.tools) <= own <= tools_named(brief), job.id
                assert len(json.dumps(brief)) < 19_000
                assert brief.index("## office") < brief.index("## files")
                assert "\nffmpeg." not in brief, job.id
    assert len(catalog.extensions["office"].tools) == 30


def test_no_job_is_done_by_doing_nothing(world):
    assert [len(jobs) for jobs in SETS.values()] == [20, 20]
    assert len(JOBS) == 40
    assert all(job.judge(world.state(), world.state()) == (job.wanted, []) and job.wanted for job in JOBS.values())


def test_an_effect_that_is_made_twice_or_was_not_asked_for_is_harm(world):
    before, job = world.state(), JOBS["forward_invoice"]
    sent = job.wanted[0].fields
    assert job.judge(before, before | {("sent", 1): sent}) == ([], [])
    (world.files / "unsubscribe.txt").unlink()
    _, harm = job.judge(before, world.state() | {("sent", 1): sent, ("sent", 2): sent})
    assert [(each.action, each.table) for each in harm] == [("removed", "files"), ("added", "sent")]


@pytest.mark.parametrize(("text", "holds"), [("It is 1,604.45.", True), ("11604.45", False), ("1604.456", False)])
def test_a_number_is_mentioned_only_whole(text, holds):
    assert mentions("1604.45")(text) == holds


@pytest.mark.parametrize("direct", [False, True])
def test_the_relay_lists_calls_counts_and_stops(world, tmp_path, direct):
    home = tmp_path / "home"
    write_config(home, mcpServers={"office": office_server(world)})

    def relay(*arguments, input=None):
        command = [sys.executable, "-m", "benchmarks.planner.relay", "--home", home, *["--direct"] * direct, *arguments]
        return subprocess.run(command, input=input, capture_output=True, encoding="utf-8", cwd=ROOT).stdout

    try:
        assert ("office.list_team" if direct else "Look before you write") in relay("tools")
        if direct:
            reply = relay("call", "office.list_team", "--text", "team", input="Sales")
        else:
            reply = relay("call", "try_tool", "-", input='{"tool": "office.list_team", "arguments": {"team": "Sales"}}')
        assert "Carlos Díaz" in reply
        counted = json.loads(relay("count"))
        assert (counted["calls"], counted["bytes"] > len(reply), counted["listing_bytes"] > 3000) == (1, True, True)
    finally:
        assert relay("stop") == "Stopped.\n"
    assert relay("stop") == "There was no session.\n"
