import pytest
from mcp import Client
from PIL import Image

from paws.fronts.mcp.context import ServerContext
from paws.fronts.mcp.server import build_server
from paws.service import Home
from paws.service.core import Service
from paws_extensions.book.server import server as book_server
from paws_extensions.ffmpeg.server import server as ffmpeg_server
from paws_extensions.image.server import server as image_server
from paws_extensions.speech.server import server as speech_server
from tests.support.extension_calls import Caller
from tests.support.host import write_config


@pytest.fixture
def folder(tmp_path):
    """Every test works under a name that trips up filters, lists and globs, and must leave no scratch file."""
    workspace = tmp_path / "Zoë's book [1], 夜 100%d"
    workspace.mkdir()
    yield workspace
    assert not list(workspace.glob(".work-*")) + list(workspace.glob(".draft-*"))


@pytest.fixture
def ffmpeg(folder):
    return Caller(ffmpeg_server, folder)


@pytest.fixture
def image(folder):
    return Caller(image_server, folder)


@pytest.fixture
def book(folder):
    return Caller(book_server, folder)


@pytest.fixture
def speech(folder):
    return Caller(speech_server, folder)


@pytest.fixture
def picture(folder):
    """Blue, with a red square in the middle."""
    canvas = Image.new("RGB", (640, 360), (20, 40, 200))
    canvas.paste((220, 30, 30), (270, 130, 370, 230))
    canvas.save(folder / "page %d.png")
    return "page %d.png"


@pytest.fixture
async def host(folder):
    """A client of the whole server, which may read and write `folder`."""
    write_config(Home.locate().root, folders={"write": [str(folder)]})
    async with Service.open() as service, ServerContext(service) as context, Client(build_server(context)) as client:
        yield client
