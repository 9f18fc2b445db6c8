"""What an error from google-genai means for a run. Its two families of errors share no public class."""

import json
import re

import httpx2

from paws_extensions.kit.serving import ServiceError

# A longer wait than this is the user's to decide on.
LONGEST_WAIT_SECONDS = 3600
UNSTATED_WAIT_SECONDS = 60.0
_SPENT = re.compile(r"per[ _-]?day|daily|limit: 0\b|credits? (are|is) depleted|spending cap", re.IGNORECASE)
_STATED_WAIT = re.compile(r'(?:"retryDelay": "|retry in )([0-9]+(?:\.[0-9]+)?)s')


def explain(error: Exception, key: str) -> ServiceError:
    status, body = _status(error), getattr(error, "body", None)
    everything = f"{json.dumps(body, default=str)} {error}"
    while body and isinstance(body, dict | list):
        body = body[0] if isinstance(body, list) else body.get("error") or body.get("message")
    words = " ".join(str(body or error).replace(key, "[key]").split())[:500].rstrip(".")

    def for_the_user(code: str, what: str, hint: str) -> ServiceError:
        return ServiceError(code, f"Gemini {what}: {words}.", hint, needs_user=True)

    if status == 429:
        wait = _stated_wait(error, everything)
        if _SPENT.search(everything) or wait > LONGEST_WAIT_SECONDS:
            return for_the_user("gemini_quota", "has no quota left", "Wait for it to renew or raise it, then retry.")
        return ServiceError("gemini_busy", f"Gemini is rate-limited: {words}.", retry_after=wait)
    if status in (401, 403) or (status == 400 and re.search("API[ _]key", everything, re.IGNORECASE)):
        return for_the_user("gemini_key_refused", "did not accept the key", "Check GEMINI_API_KEY.")
    if status == 404:
        return for_the_user("gemini_not_found", "does not know it", "Check the model's name in the settings.")
    if status == 503:
        return ServiceError(
            "gemini_busy", f"Gemini is overloaded: {words}.", retry_after=_stated_wait(error, everything)
        )
    if status >= 400:
        return ServiceError("gemini_failed", f"Gemini answered {status}: {words}.")
    if _caused_by(error, httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.UnsupportedProtocol):
        return ServiceError("gemini_unreachable", f"Gemini could not be reached: {words}.", "Check the network.")
    return for_the_user("gemini_lost", "got the request, but no readable answer came", "It may have been charged for.")


def is_passing(error: Exception) -> bool:
    return _status(error) == 429 or _status(error) >= 500 or _caused_by(error, httpx2.TransportError)


def _status(error: Exception) -> int:
    status = getattr(error, "status_code", None) or getattr(error, "code", None)
    return status if isinstance(status, int) else 0


def _stated_wait(error: Exception, everything: str) -> float:
    if stated := _STATED_WAIT.search(everything):
        return float(stated[1])
    header = getattr(getattr(error, "response", None), "headers", {}).get("retry-after", "")
    return float(header) if header.isdecimal() else UNSTATED_WAIT_SECONDS


def _caused_by(error: BaseException | None, *kinds: type[Exception]) -> bool:
    return error is not None and (isinstance(error, kinds) or _caused_by(error.__cause__, *kinds))
