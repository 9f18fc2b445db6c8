import asyncio

import pytest

import paws
from paws_schemas.errors import PawsError
from tests.fleet.gateway import SERVER_NAME, gateway, write_certificates
from tests.fleet.helpers import histories, plan
from tests.support.fleet import Worker, make_home

KEY = "temporal-key-0123456789"
REMOTE = {"files": {"remote": True}}


@pytest.fixture
def tls(tmp_path, monkeypatch):
    monkeypatch.setenv("TEMPORAL_KEY", KEY)
    write_certificates(tmp_path)
    files = {"caFile": "ca.pem", "certFile": "client.pem", "keyFile": "client.key"}
    return {"serverName": SERVER_NAME} | {setting: str(tmp_path / name) for setting, name in files.items()}


async def test_paws_and_its_worker_use_mutual_tls_and_send_the_key_with_every_request(temporal, tls, tmp_path):
    async with gateway(tmp_path, temporal.port) as (address, seen):
        settings = {"address": address, "store": str(tmp_path), "tls": tls, "apiKey": "${TEMPORAL_KEY}"}
        with Worker(make_home(tmp_path / "worker", settings, REMOTE), "files") as worker:
            await asyncio.to_thread(worker.ready)
            home = make_home(tmp_path / "home", settings, REMOTE)
            assert (await paws.run_workflow(aol=plan("USE files.list"), home=home)).state == "succeeded"
    assert set(seen) == {f"Bearer {KEY}"}
    assert KEY.encode() not in b"".join((await histories(temporal.address)).values())


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"caFile": None}, "certificate was not accepted"),
        ({"serverName": "another.test"}, "certificate was not accepted"),
        ({"keyFile": None}, "only one of certFile and keyFile"),
    ],
)
async def test_the_key_is_not_sent_to_a_server_that_cannot_be_verified(temporal, tls, tmp_path, change, told):
    async with gateway(tmp_path, temporal.port) as (address, seen):
        settings = {"address": address, "store": str(tmp_path), "tls": tls | change, "apiKey": "${TEMPORAL_KEY}"}
        with pytest.raises(PawsError, match=told):
            await paws.run_workflow(aol=plan("USE files.list"), home=make_home(tmp_path / "home", settings, REMOTE))
    assert not seen


async def test_a_key_turns_tls_on(temporal, tmp_path):
    settings = {"address": temporal.address, "store": str(tmp_path), "apiKey": KEY}
    with pytest.raises(PawsError, match="cannot be reached"):
        await paws.run_workflow(aol=plan("USE files.list"), home=make_home(tmp_path / "home", settings, REMOTE))
