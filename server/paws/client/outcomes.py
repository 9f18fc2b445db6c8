"""Tells a call that failed from one whose outcome is unknown. In doubt, it is unknown."""

from mcp import MCPError, types
from mcp.shared.exceptions import ConnectionClosedError
from pydantic import ValidationError

from paws.client.exchange import Exchange
from paws.client.failures import Lost, Unacceptable, Unreadable
from paws.client.framing import TOO_LARGE
from paws.client.http import Remote
from paws.client.observation import error_text
from paws.security.masking import Masker
from paws_schemas.calls import ExecutionResult

# The SDK's HTTP transports make up errors with these codes, which then look like the server's own.
_TRANSPORT_CODES = (types.CONNECTION_CLOSED, types.REQUEST_TIMEOUT, types.PARSE_ERROR, types.INVALID_REQUEST)


def classify(
    error: Exception, exchange: Exchange, remote: Remote | None, lost: str | None, printed: str, masker: Masker
) -> ExecutionResult:
    """`lost` is why the connection ended, if it has; `printed` quotes the server's last words."""
    call, trace = exchange.call, exchange.trace
    tool = f"`{call.extension}.{call.tool}`"

    def outcome(code: str, text: str, *, known: bool = False, permanent: bool = False) -> ExecutionResult:
        return ExecutionResult(
            "failed" if known else "unknown",
            error=error_text(f"{text} {exchange.note}", masker),
            code=code,
            retry_after=trace.retry_after,
            needs_user=code == "unauthorized",
            permanent=permanent,
        )

    if isinstance(error, TimeoutError):
        setting = f"mcpServers.{call.extension}.timeoutSeconds" if call.timeout is None else "the step's TIMEOUT"
        silence = "neither an answer nor progress" if call.timeout is None else "no answer"
        return outcome("timeout", f"{tool} timed out: it gave {silence} in {exchange.seconds:g} s. Raise {setting}.")
    if trace.too_large or (remote and isinstance(error, MCPError) and error.message.startswith("SSE stream failed")):
        return outcome("unreadable_reply", f"{tool} ran, but {TOO_LARGE}.", permanent=True)
    if remote and (explained := remote.explain(trace)):
        if isinstance(error, MCPError) and trace.status in (400, 404) and error.code != types.INTERNAL_ERROR:
            return outcome("tool_error", error.message, known=True)
        return outcome(explained.code, str(explained), known=trace.not_run and not exchange.rounds)
    if isinstance(error, Unreadable):
        permanent = isinstance(error, Unacceptable) or str(error) == TOO_LARGE
        return outcome("unreadable_reply", f"{tool} may have run, but {error}.", permanent=permanent)
    if isinstance(error, ValidationError):
        return outcome("unreadable_reply", f"{tool} may have run, but its reply is not MCP: {malformed(error)}.")
    if isinstance(error, MCPError) and not _from_the_transport(error, remote):
        return outcome("tool_error", error.message or f"Error {error.code}.", known=True)
    why = str(error) if isinstance(error, Lost) else lost or str(error) or type(error).__name__
    return outcome("connection_lost", f"`{call.extension}` was lost during {tool}: {why}.{printed}")


def malformed(error: ValidationError) -> str:
    """Without pydantic's excerpt of the input, which may cut a secret in two."""
    first = error.errors(include_input=False)[0]
    return f"{'.'.join(map(str, first['loc']))}: {first['msg']}"


def _from_the_transport(error: MCPError, remote: Remote | None) -> bool:
    # A server that is shutting down answers calls in flight with "Connection closed".
    if isinstance(error, ConnectionClosedError) or error.message == "Connection closed":
        return True
    return error.code in _TRANSPORT_CODES if remote else error.code == types.REQUEST_TIMEOUT
