import os
from pathlib import Path

from tests.support.host import hosting, write_config
from tests.support.parts import require

PLAN = """
PROVIDER
  disk: execute
  everything: execute
USER INPUTS
  folder: required
WORKFLOW LOGIC
  Step 1: Add
    USE everything.get-sum
    WITH a: 2, b: 40
    SAVE AS sum
    CHECK sum contains "42"
  Step 2: Get structured content
    USE everything.get-structured-content
    WITH location: "Chicago"
    SAVE AS weather
    CHECK weather.temperature is a number
  Step 3: Get a picture between two texts
    USE everything.get-tiny-image
    SAVE AS reply
    CHECK first of reply.files is a png file
  Step 4: Write
    USE disk.write_file
    WITH path: "{folder}/sum.txt", content: sum
  Step 5: Read it back
    USE disk.read_text_file
    WITH path: "{folder}/sum.txt"
    SAVE AS file
  RESULT text: file.content
"""


async def test_a_plan_calls_the_filesystem_and_everything_servers(tmp_path):
    programs = Path(require(os.environ.get("PAWS_TEST_NODE_MODULES"), "the npm servers")) / ".bin"
    folder, env = tmp_path / "granted", {"PATH": os.environ["PATH"]}
    folder.mkdir()
    servers = {
        "disk": {"command": str(programs / "mcp-server-filesystem"), "args": [str(folder)], "env": env},
        "everything": {"command": str(programs / "mcp-server-everything"), "env": env},
    }
    write_config(tmp_path / "home", mcpServers=servers)
    async with hosting(tmp_path / "home") as host:
        status = await host.run(aol=PLAN, inputs={"folder": str(folder)})
    assert "42" in status["results"]["text"]
    assert status["results"]["text"] == (folder / "sum.txt").read_text(encoding="utf-8")
