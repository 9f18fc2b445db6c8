"""A runner with everything attached that watches its runs."""

from paws.runtime.runner import Runner
from paws.state.state_manager import Store


def make_runner(store: Store, pool: str | None = None) -> Runner:
    return Runner(store, pool)
