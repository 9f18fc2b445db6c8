import pytest

from paws.config.home import Home
from paws.state.state_manager import Store
from tests.support.engine import Engine


@pytest.fixture
def home():
    return Home.locate()


@pytest.fixture
async def store(home):
    opened = await Store.open(home)
    yield opened
    await opened.close()


@pytest.fixture
async def engine():
    opened = await Engine().open()
    yield opened
    await opened.close()
