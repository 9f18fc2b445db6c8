"""Act as an MCP host from a shell: of PAWS, or with --direct of the servers in its configuration, without PAWS."""

import argparse
import json
import os
import sys
from pathlib import Path
from typing import Any

from benchmarks.planner.relay.link import Relay, RelayError, totals


def main(arguments: list[str]) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    if not options.home:
        parser.error("give --home, or set PAWS_HOME")
    relay = Relay(Path(options.home).expanduser().resolve(), options.direct)
    if options.command == "count":
        print(json.dumps(totals(relay.calls())))
        return 0
    try:
        if options.command == "stop":
            print("Stopped." if relay.stop() else "There was no session.")
            return 0
        request = {"do": "tools", "prefix": options.prefix} if options.command == "tools" else _call(options)
        answer = relay.ask(request)
    except (RelayError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    sys.stdout.buffer.write(f"{answer['text']}\n".encode(errors="replace"))
    return int(answer["is_error"])


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.planner.relay", description=__doc__)
    parser.add_argument("--home", default=os.environ.get("PAWS_HOME"), help="in place of PAWS_HOME")
    parser.add_argument("--direct", action="store_true", help="tools are then named SERVER.TOOL")
    commands = parser.add_subparsers(dest="command", required=True)
    tools = commands.add_parser("tools", help="print the instructions and the tools")
    tools.add_argument("prefix", nargs="?", default="", help="only the tools whose names start so")
    call = commands.add_parser("call", help="call a tool, print its reply, and save its pictures as files")
    call.add_argument("tool")
    call.add_argument("json", nargs="?", default="{}", help="its arguments; - reads them from standard input")
    call.add_argument("--text", metavar="NAME", help="take standard input as the text of this argument, such as aol")
    commands.add_parser("count", help="print how many calls and bytes there have been")
    commands.add_parser("stop", help="end the session, which the first command started in the background")
    return parser


def _call(options: argparse.Namespace) -> dict[str, Any]:
    try:
        arguments = json.loads(sys.stdin.buffer.read() if options.json == "-" else options.json)
    except ValueError as error:
        raise RelayError(f"The arguments are not JSON: {error}.") from error
    if not isinstance(arguments, dict):
        raise RelayError("The arguments must be a JSON object.")
    if options.text:
        arguments[options.text] = sys.stdin.buffer.read().decode()
    return {"do": "call", "tool": options.tool, "arguments": arguments}


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
