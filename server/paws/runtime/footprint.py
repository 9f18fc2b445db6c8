"""How far a call reaches, which decides whether a dry run may make it."""

import os
from pathlib import Path
from typing import Any

from paws.client.bundled import BUNDLED, is_bundled
from paws.executor.ports import Footprint
from paws.security.path_arguments import PathArgument, path_arguments
from paws_aol.checker.check import tools_named
from paws_aol.plan import ToolName, WorkflowPlan, family
from paws_schemas.catalog import Catalog, ToolSpec
from paws_schemas.config import Config

# The bundled tools take any text under these names as a path, so nothing is left to guessing.
_PATH_NAMES = {name: f"{name}_path" for name in ("source", "destination", "output")}


def footprint(extension: str, tool: ToolSpec, arguments: dict[str, Any], workspace: Path, config: Config) -> Footprint:
    """Only the bundled tools are known to keep to the paths that they are given."""
    if costs_money(extension, config):
        return "effect"
    bundled = BUNDLED[extension] if is_bundled(extension, config) else None
    if not bundled or (bundled.acts_elsewhere and tool.name not in bundled.fetches):
        return "read" if tool.read_only else "effect"
    paths = path_arguments({_PATH_NAMES.get(name, name): value for name, value in arguments.items()}, workspace)
    outside = [each for each in paths if not _lies_in(workspace, each.path)]
    if not outside and not bundled.acts_elsewhere:
        return "workspace"
    return "read" if all(_is_only_read(each, tool) for each in outside) else "effect"


def has_effects(plan: WorkflowPlan, catalog: Catalog, config: Config) -> bool:
    """Whether it calls a tool that may cost money, overwrite a granted file, or change something elsewhere."""

    def acts(name: ToolName) -> bool:
        tool = catalog.tool(name.extension, name.tool)
        overwrites = tool and tool.destructive and config.folders.write
        return bool(tool and (overwrites or footprint(name.extension, tool, {}, Path(), config) == "effect"))

    return any(acts(name) for member in family(plan) for name in tools_named(member))


def is_local(extension: str, config: Config) -> bool:
    return is_bundled(extension, config) and not (BUNDLED[extension].acts_elsewhere or BUNDLED[extension].paid)


def costs_money(extension: str, config: Config) -> bool:
    return is_bundled(extension, config) and BUNDLED[extension].paid


def _is_only_read(argument: PathArgument, tool: ToolSpec) -> bool:
    """A tool that is safe to repeat leaves its sources as they are. Moving a file does not."""
    if argument.direction == "output":
        return False
    is_source = argument.direction == "input" or (not tool.destructive and os.path.isfile(argument.path))
    return tool.read_only or (tool.repeatable and is_source)


def _lies_in(workspace: Path, path: str) -> bool:
    return Path(os.path.realpath(workspace / os.path.expanduser(path))).is_relative_to(os.path.realpath(workspace))
