from importlib.util import find_spec

import pytest

from tests.support.fleet import S3, Temporal, find_temporal, find_weed
from tests.support.parts import require


@pytest.fixture(scope="session")
def extra():
    require(find_spec("temporalio") and find_spec("obstore"), "the temporal extra")


@pytest.fixture(scope="module")
def temporal(extra, tmp_path_factory):
    require(find_temporal(), "the Temporal CLI")
    with Temporal(tmp_path_factory.mktemp("fleet") / "temporal") as server:
        yield server.ready()


@pytest.fixture(scope="module")
def s3(extra, tmp_path_factory):
    require(find_weed(), "SeaweedFS")
    with S3(tmp_path_factory.mktemp("fleet") / "s3") as server:
        yield server.ready()
