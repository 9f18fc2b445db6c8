"""Where everything lies in PAWS_HOME."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from paws_schemas.errors import StoreError

PRIVATE = 0o700


@dataclass(frozen=True)
class Home:
    """The folder that holds the store, the configuration, the vault and the workspaces."""

    root: Path

    @classmethod
    def locate(cls, given: str | os.PathLike[str] | None = None) -> "Home":
        chosen = given or os.environ.get("PAWS_HOME")
        if not chosen:
            from platformdirs import user_data_dir

            chosen = user_data_dir("paws", appauthor=False)
        return cls(Path(chosen).expanduser().resolve())

    def prepare(self) -> None:
        try:
            self.root.mkdir(mode=PRIVATE, parents=True, exist_ok=True)
            if self.root.stat().st_mode & 0o077:
                self.root.chmod(self.root.stat().st_mode & PRIVATE)
            for folder in (self.workspaces, self.locks, self.logs, self.cache):
                folder.mkdir(exist_ok=True)
        except OSError as error:
            raise StoreError(
                "home_unusable",
                f"PAWS cannot write to its home, {self.root}: {error.strerror}.",
                "Make that folder writable, or set PAWS_HOME to one that is.",
            ) from error

    @cached_property
    def config(self) -> Path:
        return self.root / "config.json"

    @cached_property
    def database(self) -> Path:
        return self.root / "paws.db"

    @cached_property
    def reserve(self) -> Path:
        return self.root / "reserve"

    @cached_property
    def vault(self) -> Path:
        return self.root / "vault.json"

    @cached_property
    def workspaces(self) -> Path:
        return self.root / "workspace"

    @cached_property
    def workflows(self) -> Path:
        return self.root / "workflows"

    @cached_property
    def locks(self) -> Path:
        return self.root / "locks"

    @cached_property
    def logs(self) -> Path:
        return self.root / "logs"

    @cached_property
    def cache(self) -> Path:
        return self.root / "cache"

    def workspace(self, run_id: str) -> Path:
        return self.workspaces / run_id
