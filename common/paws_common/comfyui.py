"""Where ComfyUI is looked for."""

URL_ENV = "COMFYUI_URL"
DEFAULT_URL = "http://127.0.0.1:8188"
CHECK_THE_URL = f"Start ComfyUI, or set {URL_ENV} under mcpServers.comfyui.env in config.json."


def server_url(setting: str | None) -> str:
    url = setting or DEFAULT_URL
    return url if "://" in url else f"http://{url}"
