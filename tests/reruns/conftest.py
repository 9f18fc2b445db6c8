import pytest

from paws_schemas.catalog import Catalog
from tests.support.engine import Engine, Tools


class ToolsBesideRealOnes(Tools):
    """`t` is made of functions, and every other extension is the real one."""

    def install(self, client):
        if "discover_tools" in vars(client):
            return
        discover, reserve, send = client.discover_tools, client.reserve, client.send_payload
        super().install(client)

        async def discover_both(names=None, *, refresh=False):
            real = await discover([name for name in names or () if name != "t"], refresh=refresh)
            return Catalog(extensions=real.extensions | (await self._discover()).extensions)

        client.discover_tools = discover_both
        client.reserve = lambda name, *more, **named: (self._reserve if name == "t" else reserve)(name, *more, **named)
        client.send_payload = lambda line, call: (self._send if line is self else send)(line, call)


@pytest.fixture
async def engine():
    engine = Engine()
    engine.tools = ToolsBesideRealOnes()
    yield await engine.open()
    await engine.close()


@pytest.fixture
def tools(engine):
    return engine.tools
