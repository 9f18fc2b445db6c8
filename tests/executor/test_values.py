"""Values that depend on the run: its zone, its language version and its files."""

import json
import os
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from paws.service import run as starting
from paws_schemas.errors import ConfigError, UsageError
from paws_schemas.events import EventType
from tests.support.engine import plan
from tests.support.host import hosting, paws, write_config

ASK = 'Step 1: Ask\nAPPROVE "Go on?"\n'


def configure(**settings):
    write_config(os.environ["PAWS_HOME"], **settings)


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
async def test_a_run_keeps_the_zone_that_it_started_in(engine, zone):
    configure(timezone=zone)
    asked = await engine.run(plan(f'{ASK}RESULT day: today, now: now, noon: in_zone("2026-03-01 12:00")', ""))
    configure(timezone="Europe/Paris")
    await engine.restart()
    results = (await engine.answer(asked)).results
    assert results["day"] == str(datetime.fromisoformat(results["now"]).astimezone(ZoneInfo(zone)).date())
    assert datetime.fromisoformat(results["noon"]) == datetime(2026, 3, 1, 12, tzinfo=ZoneInfo(zone))
    assert (await engine.events(asked.run_id, EventType.STATE_ZERO))[0].payload["timezone"] == zone


async def test_an_unknown_zone_is_a_fault_of_the_configuration(engine):
    configure(timezone="Europe/Pari")
    with pytest.raises(ConfigError, match="Europe/Paris"):
        await engine.run(plan("FINISH", ""))


async def test_a_run_begun_under_version_1_finishes_with_the_old_meanings(engine, monkeypatch):
    text = plan(f'{ASK}SET n TO 100\nRESULT cents: 19.99 * n, text: "{{n + 1}}"', "")
    with monkeypatch.context() as patch:
        zero_of = starting.state_zero
        patch.setattr(starting, "state_zero", lambda *given: zero_of(*given) | {"language": 1})
        old = await engine.run(text)
    new = await engine.run(text)
    await engine.restart()
    assert (await engine.answer(old)).results == {"cents": 1998.9999999999998, "text": "{n + 1}"}
    assert (await engine.answer(new)).results == {"cents": 1999, "text": "101"}


async def test_a_list_is_built_from_the_measures_of_many_files(engine, tmp_path):
    files = [tmp_path / f"{size}.txt" for size in range(5)]
    for size, file in enumerate(files):
        file.write_bytes(b"a" * size)
    text = plan(
        "RESULT sizes: [size of file FOR EACH file IN given IF file is not empty]", "", "resource given: required"
    )
    status = await engine.run(
        text, inputs={"given": list(map(str, files))}, cwd=tmp_path, resources=list(map(str, files))
    )
    assert status.results == {"sizes": [1, 2, 3, 4]}


async def test_the_command_line_and_a_host_give_a_typed_input_alike(tmp_path):
    text = plan("RESULT a: payload.a + copies", "", "payload: required record\ncopies: required number")
    (tmp_path / "typed.aol").write_text(text, encoding="utf-8")
    ran = paws("run", tmp_path / "typed.aol", "--input", 'payload={"a": 1}', "--input", "copies=2", "--json")
    async with hosting(os.environ["PAWS_HOME"]) as host:
        status = await host.run(aol=text, inputs={"payload": {"a": 1}, "copies": "2"})
    assert json.loads(ran.stdout)["results"] == status["results"] == {"a": 3}


async def test_an_answer_that_holds_nan_is_refused(engine):
    asked = await engine.run(plan('Step 1: Ask\nASK "How many?"\nSAVE AS n', ""))
    with pytest.raises(UsageError, match="NaN"):
        await engine.answer(asked, "answer", value={"n": float("nan")})
