"""What PAWS and its workers tell each other. Only `Ticket` and `Heartbeat` pass through Temporal."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from paws_schemas.calls import ExecutionResult
from paws_schemas.catalog import Access, ExtensionSpec

Hash = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class Ticket(BaseModel):
    call: str = Field(pattern=r"^[0-9a-f-]{36}\.[0-9a-f]{8}$")
    """The idempotency key, and what tells this sending of it from any other. It is the workflow's id."""
    request: Hash


class Heartbeat(BaseModel):
    count: int = 0
    progress: tuple[float, float | None, str | None] | None = None
    question: Hash | None = None


class Elicitation(BaseModel):
    id: str
    message: str
    form: dict[str, Any]


class Tree(BaseModel):
    """Part of a workspace. Names are relative, with `/` between their parts."""

    files: dict[str, Hash] = Field(default_factory=dict)
    folders: set[str] = Field(default_factory=set)


class CallRequest(BaseModel):
    version: Literal[1] = 1
    call: str
    extension: str
    tool: str
    arguments: dict[str, Any]
    idempotency_key: str
    repeatable: bool
    timeout: float | None
    access: Access | None
    approved: bool
    """A person said yes to exactly this call."""
    inputs: Tree
    borrowed: dict[str, str]
    """Where those inputs came from that lie outside the workspace."""


class CallReply(BaseModel):
    version: Literal[1] = 1
    result: ExecutionResult
    made: Tree = Field(default_factory=Tree)
    removed: set[str] = Field(default_factory=set)


class Offer(BaseModel):
    """An extension, as a worker serves it."""

    version: Literal[1] = 1
    spec: ExtensionSpec
    approve: list[str]
