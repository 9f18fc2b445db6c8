import pytest

from tests.support.chat import chatting


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    """The user's home folder."""
    (home := tmp_path.resolve() / "me").mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    return home


@pytest.fixture
async def chat():
    async with chatting() as chat:
        yield chat
