"""What the log says of the workspace's files."""

from paws_schemas import payloads as p
from paws_schemas.addresses import Address
from paws_schemas.events import EventType, Fold, on


class FileLog(Fold):
    """The resources that were taken, each file with the step that made it, and steps whose value's file is lost."""

    def __init__(self) -> None:
        self.resources: dict[str, p.Resource] = {}
        self.made: dict[str, tuple[p.FileEntry, Address | None]] = {}
        self.tops: set[str] = set()
        self.lost: dict[Address, str] = {}
        self.needs_reset = False
        """The plan has been revised, and the files of the one before are still there."""
        self._forgotten: set[str] = set()
        self._edits: dict[tuple[str, str | None], p.FileEntry] = {}

    def changed_by_steps(self) -> set[str]:
        return {path for path, (_, maker) in self.made.items() if maker} | self._forgotten

    def with_edits(self, outcome: p.Outcome) -> p.Outcome:
        """A file that somebody has edited is kept as it is now, and faces its step's checks again."""
        files = outcome.get("files", [])
        edited = [entry | self._edits.get((entry["path"], entry["sha256"]), entry) for entry in files]
        return outcome if edited == files else outcome | {"files": edited, "checks": "unchecked", "edited": True}

    def forget(self, paths: list[str]) -> set[Address]:
        """Gives the steps that must run again to make these files and the lost ones."""
        makers = {maker for path in paths if path in self.made and (maker := self.made.pop(path)[1])} | set(self.lost)
        self.lost = {}
        self._forgotten |= set(paths)
        self.resources = {
            source: taken
            for source, taken in self.resources.items()
            if not any(entry["path"] in paths for entry in taken["files"])
        }
        return makers

    @on(EventType.PLAN_REVISED)
    def _revised(self, _: Address, new: p.NewPlan) -> None:
        self.needs_reset = new.get("reset", False)

    @on(EventType.FILES_RESET)
    def _reset(self, _: Address, reset: p.Files) -> None:
        """Its files are the resources that must be taken again."""
        self.resources = {
            source: each for source, each in self.resources.items() if each["files"][0] not in reset["files"]
        }
        self.needs_reset, self._forgotten, self.lost = False, set(), {}
        self.made = {entry["path"]: (entry, None) for each in self.resources.values() for entry in each["files"]}

    @on(EventType.RESOURCE_TAKEN)
    def _taken(self, address: Address, taken: p.Resource) -> None:
        self.resources[taken["source"]] = taken
        self._note(address, taken["files"])

    @on(EventType.SUCCESS, EventType.SKIPPED, EventType.OBSERVATION)
    def _finished(self, address: Address, outcome: p.Outcome) -> None:
        for path in outcome.get("lost", ()):
            self.lost[address.plain] = path
        # In format 1 a reused step left the workspace alone.
        if "files" in outcome and ("reused" not in outcome or "origin" in outcome):
            self._note(address, outcome["files"])

    @on(EventType.FILES_NOTED)
    def _noted(self, address: Address, noted: p.Files) -> None:
        for entry in noted["files"]:
            before, maker = self.made.get(entry["path"], (None, None))
            if before and maker:
                self._edits[entry["path"], before["sha256"]] = entry
        for source, taken in self.resources.items():
            if edited := [each for each in noted["files"] if each["path"] == taken["files"][0]["path"]]:
                self.resources[source] = (
                    taken if address or self.made[edited[0]["path"]][1] else taken | {"files": edited}
                )
        self._note(address, noted["files"])

    def _note(self, address: Address, files: list[p.FileEntry]) -> None:
        for entry in files:
            _, maker = self.made.get(entry["path"], (None, None))
            self.made[entry["path"]] = (entry, address.plain or maker)
            self.tops.add(entry["path"].partition("/")[0])
