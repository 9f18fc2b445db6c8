import pytest

from paws.config.home import Home
from tests.durability.site import Site


@pytest.fixture
async def site(tmp_path):
    async with Site(Home.locate(), tmp_path) as opened:
        yield opened
