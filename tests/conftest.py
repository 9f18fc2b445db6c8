import socket

import pytest

MODEL_KEYS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY")


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session", autouse=True)
def _apart_from_the_users_comfyui():
    """Briefs and listings ask whether ComfyUI answers. They ask at an address of our own, where nothing does."""
    with socket.socket() as held, pytest.MonkeyPatch.context() as patch:
        held.bind(("127.0.0.1", 0))
        patch.setenv("COMFYUI_URL", f"http://127.0.0.1:{held.getsockname()[1]}")
        yield


@pytest.fixture(autouse=True)
def _apart_from_the_user(tmp_path_factory, monkeypatch):
    """No test may reach the user's home, keyring, browser or paid models."""
    monkeypatch.setenv("PAWS_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("WAKEPY_FAKE_SUCCESS", "1")
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    for name in (*MODEL_KEYS, "ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "BROWSER", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
