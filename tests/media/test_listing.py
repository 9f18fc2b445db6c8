import subprocess
import sys

import pytest
from mcp import Client

HEAVY = {"av", "PIL", "numpy", "typst", "resvg_py", "piper", "onnxruntime", "huggingface_hub", "fontTools"}


@pytest.mark.parametrize("extension", ["ffmpeg", "image", "speech", "book"])
async def test_every_argument_is_described_and_every_tool_is_safe_to_repeat(extension, request):
    async with Client(request.getfixturevalue(extension).server) as client:
        tools = (await client.list_tools()).tools
    assert tools
    for tool in tools:
        assert tool.annotations.idempotent_hint and not tool.annotations.destructive_hint
        assert "path" in tool.output_schema["required"] or "output" not in tool.input_schema["properties"]
        assert all(schema.get("description") for schema in tool.input_schema["properties"].values()), tool.name


def test_the_servers_start_without_their_heavy_libraries():
    servers = ", ".join(f"paws_extensions.{name}.server" for name in ("ffmpeg", "image", "speech", "book"))
    loaded = subprocess.check_output([sys.executable, "-c", f"import sys, {servers}; print(*sys.modules)"], text=True)
    assert not HEAVY & set(loaded.split())
