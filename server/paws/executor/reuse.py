"""When a step that finished under an earlier plan, or in an earlier run, stands for a step of this one."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from paws.executor.past import PastStep
from paws_schemas.addresses import Address
from paws_schemas.events import EventType, Fold, on
from paws_schemas.payloads import Fact, FileEntry, Outcome

LONGEST_PATH = 1024
TIME_SUFFIX = "|now"
# A step that is reused must see the time that it saw before, or its arguments would always differ.
_KEPT_TIMES = tuple(f"{slot}{TIME_SUFFIX}" for slot in ("value:1", "arguments:1", "question:1"))

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def short_hash(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=10).hexdigest()


def hash_of(value: Any) -> str:
    return short_hash(_canonical(value))


def rebased(value: Any, old: str, new: str) -> Any:
    if isinstance(value, str):
        return value.replace(old, new)
    if isinstance(value, list):
        return [rebased(item, old, new) for item in value]
    if isinstance(value, dict):
        return {key: rebased(item, old, new) for key, item in value.items()}
    return value


def pick(outcome: Outcome, names: Iterable[str]) -> Outcome:
    return cast(Outcome, {name: value for name, value in outcome.items() if name in names})


def texts_in(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Each text that is short enough to be a path, with the name of its field."""
    if isinstance(value, str):
        if len(value) <= LONGEST_PATH:
            yield key, value
    elif isinstance(value, list):
        for item in value:
            yield from texts_in(item)
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from texts_in(item, name)


class Fingerprint(str):
    """Stands for a tool and its arguments. Where they name files, it is two hashes joined by a dot."""

    __slots__ = ()

    @property
    def by_content(self) -> str:
        return self.partition(".")[0]

    @property
    def by_path(self) -> str:
        return self.rpartition(".")[2]


@dataclass(slots=True)
class PriorOutcome:
    """What became of a step under an earlier plan or run. `outcome` is the payload of the event that told it."""

    outcome: Outcome
    inherited: bool = False
    reused: bool = False

    @property
    def took_effect(self) -> bool:
        """Whether a tool was called there and this run has built on it, or nobody knows what came of it."""
        ours = not self.inherited or "reused" in self.outcome or "doubt" in self.outcome
        return ours and "tool" in self.outcome and "refused" not in self.outcome


class PriorWork(Fold):
    """What steps gave, and the times that they saw, under earlier plans and in the run that this one came from."""

    def __init__(self) -> None:
        self.outcomes: dict[Address, PriorOutcome] = {}
        self.effects: dict[str, list[Address]] = {}
        self.times: dict[Address, dict[str, Fact]] = {}

    def keep(self, address: Address, step: PastStep) -> None:
        if (outcome := step.lasting_outcome()) and not ("unsent" in outcome or "provisional" in outcome):
            self.outcomes[address] = PriorOutcome(outcome, inherited=bool(outcome.get("inherited")))
        times = {slot: fact for slot, fact in step.facts.items() if slot in _KEPT_TIMES}
        if times and (outcome or not step.attempts):
            self.times[address] = times

    def forget(self, addresses: set[Address]) -> None:
        self.outcomes = {address: each for address, each in self.outcomes.items() if address not in addresses}
        self.effects = {}
        for address in self.outcomes:
            self._index(address)

    @on(EventType.INHERITED)
    def _inherited(self, address: Address, outcome: Outcome) -> None:
        if "times" in outcome:
            self.times[address] = outcome["times"]
        else:
            self.outcomes[address] = PriorOutcome(outcome, inherited=True)
            self._index(address)

    def _index(self, address: Address) -> None:
        if (prior := self.outcomes[address]).took_effect:
            self.effects.setdefault(Fingerprint(prior.outcome["key"]).by_content, []).append(address)


class KnownFiles:
    """The workspace's files as the plan has seen them so far, so that arguments can be compared by content."""

    def __init__(self, workspace: Path, run_id: str) -> None:
        self._prefix = f"{workspace}{os.sep}"
        self._symbols = ((_canonical(str(workspace))[1:-1], "\0workspace"), (run_id, "\0run_id"))
        self.known: dict[str, FileEntry] = {}
        self._resources: set[str] = set()
        self._remade: set[str] = set()

    def learn(self, files: Iterable[FileEntry], *, reused: bool = False, resource: bool = False) -> None:
        for entry in files:
            path = entry["path"].rstrip("/")
            self.known[path] = entry
            if resource:
                self._resources.add(path)
            if not reused:
                self._remade.add(path)

    def is_folder(self, path: str) -> bool:
        return path in self.known and self.known[path]["path"].endswith("/")

    def relative(self, text: str) -> str:
        """The key that `text` would have among the known files. A path outside the workspace stays absolute."""
        return text.replace("/", os.sep).removeprefix(self._prefix).replace(os.sep, "/")

    def made_in(self, value: Any) -> list[str]:
        """The workspace files that an output may be naming."""
        return [
            self.relative(text)
            for key, text in texts_in(value)
            if text.startswith(self._prefix) or (key == "path" and text and not os.path.isabs(text))
        ]

    def named_in(self, value: Any) -> list[str]:
        if not self.known:
            return []
        return [path for _, text in texts_in(value) if (path := self.relative(text)) in self.known]

    def key(self, action: str, arguments: dict[str, Any]) -> Fingerprint:
        by_path = self._hash(action, arguments)
        if not self.named_in(arguments):
            return Fingerprint(by_path)
        return Fingerprint(f"{self._hash(action, self._by_content(arguments))}.{by_path}")

    def matches(self, key: Fingerprint, prior: Outcome, arguments: dict[str, Any]) -> bool:
        prior_key = Fingerprint(prior["key"])
        # Parallel steps that change one file may meet it in another order this time. If none of them has really
        # run again, the file is what it was.
        return key.by_content == prior_key.by_content or (
            key.by_path == prior_key.by_path and self._remade.isdisjoint(self._compared_in(arguments))
        )

    def _hash(self, action: str, arguments: Any) -> str:
        text = _canonical([action, arguments])
        for spelled, symbol in self._symbols:
            text = text.replace(spelled, symbol)
        return short_hash(text)

    def _entry(self, text: str, key: str) -> FileEntry | None:
        """A bare relative name counts only for a resource: elsewhere it usually says where to write."""
        path = self.relative(text)
        counts = key == "path" or path in self._resources or len(path) != len(text)
        return self.known.get(path) if counts else None

    def _compared_in(self, arguments: dict[str, Any]) -> list[str]:
        texts = (pair for value in arguments.values() for pair in texts_in(value))
        return [self.relative(text) for key, text in texts if self._entry(text, key)]

    def _by_content(self, arguments: dict[str, Any]) -> dict[str, Any]:
        return {name: self._content(value) for name, value in arguments.items()}

    def _content(self, value: Any, key: str = "") -> Any:
        if isinstance(value, str):
            entry = self._entry(value, key)
            return {"\0file": entry["sha256"]} if entry else value
        if isinstance(value, list):
            return [self._content(item) for item in value]
        if isinstance(value, dict):
            is_file = isinstance(value.get("path"), str) and self._entry(value["path"], "path")
            return {name: self._content(item, name) for name, item in value.items() if not (is_file and name == "name")}
        return value
