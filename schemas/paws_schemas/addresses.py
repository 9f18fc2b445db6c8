"""Where a step stands in a run. Addresses are stored."""

import re
from collections.abc import Iterator

_UNDO = "undo:"


class Address(str):
    """`3.1[7]` is step 3.1 in round 7, and `4#2/1` is step 1 of the sub-plan that step 4 runs at its second attempt.

    A step with no number of its own has a label such as `3+1`, and `undo:3` undoes step 3. The run itself is "".
    """

    __slots__ = ()

    @property
    def label(self) -> str:
        """Without its rounds."""
        return "/".join(part.partition("[")[0] for part in self.split("/"))

    @property
    def plain(self) -> "Address":
        """As it would be had each enclosing RUN succeeded at once: a later plan or run starts from first attempts."""
        return Address(re.sub(r"#\d+/", "/", self)) if "#" in self else self

    @property
    def numbered(self) -> bool:
        return "+" not in self.rpartition("/")[2] and not self.startswith(_UNDO)

    @property
    def undoes(self) -> "Address | None":
        return Address(re.sub(r"#\d+$", "", self.removeprefix(_UNDO))).plain if self.startswith(_UNDO) else None

    def undo(self, time: int) -> "Address":
        return Address(f"{_UNDO}{self._at(time)}")

    def frame(self, attempt: int) -> str:
        """What begins the addresses inside the sub-plan that this step runs."""
        return f"{self._at(attempt)}/"

    def frames(self) -> Iterator[str]:
        """The frame of each plan that it lies in, from the run's own inwards."""
        yield ""
        end = 0
        while end := self.find("/", end) + 1:
            yield self[:end]

    def lies_in(self, named: str) -> bool:
        """`3.1[7]` names that step; `3.1` all its rounds; `4` its sub-plan's steps too."""
        steps, wanted = self.split("/"), named.split("/")
        pairs = ((step.partition("["), part.partition("[")) for step, part in zip(steps, wanted, strict=False))
        return len(steps) >= len(wanted) and all(a[0] == b[0] and a[2].startswith(b[2]) for a, b in pairs)

    def _at(self, number: int) -> str:
        return f"{self}#{number}" if number > 1 else self
