"""PAWS, the Progressive Autonomous Workflow Server."""

from typing import TYPE_CHECKING, Any

from paws.version import VERSION as __version__

if TYPE_CHECKING:
    from paws.fronts.python import approve, cancel_workflow, get_status, resume, run_workflow

__all__ = ["__version__", "approve", "cancel_workflow", "get_status", "resume", "run_workflow"]


def __getattr__(name: str) -> Any:
    """Loaded on first use, so that `paws status` and the worker's launch do not pay for the engine."""
    if name not in __all__:
        raise AttributeError(f"module 'paws' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module("paws.fronts.python"), name)
