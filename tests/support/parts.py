"""Real programs that some tests need."""

import os

import pytest


def require(found, what):
    """Give `found` back. Where it is missing, skip the test; in CI, fail it."""
    if found:
        return found
    if os.environ.get("CI"):
        pytest.fail(f"CI must provide {what}")
    pytest.skip(f"needs {what}; .ci/run installs it")
