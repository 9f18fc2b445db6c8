"""The real Piper voice, which has to be downloaded once."""

from functools import cache

from paws_extensions.speech.voices import DEFAULT_VOICE, fetch_voice
from paws_schemas.errors import PawsError
from tests.support.parts import require


@cache
def _voice_is_here():
    try:
        return fetch_voice(DEFAULT_VOICE, lambda share: None)
    except PawsError:
        return None


def require_voice():
    """The paths of its model and its settings."""
    return require(_voice_is_here(), "the Piper voice from huggingface.co")
