import sys

import pytest

from paws.config.home import Home
from paws.security.sandbox import bubblewrap, landlock
from tests.support.parts import require


@pytest.fixture
def home(tmp_path):
    home = Home.locate(tmp_path / "user" / "data" / "paws")
    home.prepare()
    return home


@pytest.fixture
def workspace(home):
    home.workspace("run1").mkdir()
    return home.workspace("run1")


@pytest.fixture(params=["bubblewrap", "landlock"])
def sandbox(request, monkeypatch):
    if sys.platform != "linux":
        pytest.skip("bubblewrap and Landlock are Linux's")
    if request.param == "landlock":
        require(landlock.is_available(), "a kernel with Landlock")
        monkeypatch.setattr(bubblewrap, "find", lambda: None)
    else:
        require(bubblewrap.find(), "bubblewrap")
    return request.param
