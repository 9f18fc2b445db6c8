import pytest

from tests.support.engine import Engine


@pytest.fixture
async def engine():
    opened = await Engine().open()
    yield opened
    await opened.close()


@pytest.fixture
def tools(engine):
    return engine.tools
