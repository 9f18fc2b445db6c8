"""Where ComfyUI is looked for."""

from pathlib import Path

from paws_common.places import config_file

URL_ENV = "COMFYUI_URL"
DEFAULT_URL = "http://127.0.0.1:8188"


def server_url(setting: str | None) -> str:
    url = setting or DEFAULT_URL
    return url if "://" in url else f"http://{url}"


def check_the_url(home: Path | None = None) -> str:
    return f"Start ComfyUI, or set {URL_ENV} under mcpServers.comfyui.env in {config_file(home)}."
