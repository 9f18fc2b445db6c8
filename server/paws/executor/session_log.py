"""What the log says of the run's connections to other people's servers."""

from paws_schemas import payloads as p
from paws_schemas.addresses import Address
from paws_schemas.events import EventType, Fold, on


class SessionLog(Fold):
    def __init__(self) -> None:
        self.latest: dict[str, str] = {}
        """By extension, the connection that the run used last."""
        self._successors: dict[str, str] = {}

    def stands_for(self, session: str) -> str:
        """The session that has taken this one's place, or itself."""
        while session in self._successors:
            session = self._successors[session]
        return session

    @on(EventType.CONNECTED)
    def _connected(self, _: Address, connected: p.Connected) -> None:
        self.latest[connected["extension"]] = connected["session"]
        if "replaces" in connected:
            self._successors[connected["replaces"]] = connected["session"]
