"""The packages of the `train` extra."""

from importlib.util import find_spec

from paws_schemas.errors import UsageError


def require_packages(*names: str) -> None:
    missing = [name for name in names if find_spec(name) is None]
    if missing:
        raise UsageError(
            "train_extra_missing",
            f"This command needs {', '.join(missing)}, which PAWS does not install by default.",
            'Install with: pip install "paws-mcp[train]"',
        )
