"""The real Piper voice and Whisper model, which have to be downloaded once."""

import re
from difflib import SequenceMatcher
from functools import cache

from paws_extensions.speech.voices import DEFAULT_VOICE, fetch_voice
from paws_extensions.speech.whisper import fetch_model
from paws_schemas.errors import PawsError
from tests.support.parts import require


@cache
def _fetched(fetch, name):
    try:
        return fetch(name, lambda share: None)
    except PawsError:
        return None


def require_voice(name=DEFAULT_VOICE):
    """The paths of its model and its settings."""
    return require(_fetched(fetch_voice, name), "the Piper voice from huggingface.co")


def require_whisper():
    return require(_fetched(fetch_model, "base"), "the Whisper model from huggingface.co")


def likeness(heard, written):
    """From 0 to 1, by the letters of the words. No two takes are alike, so a word may be misheard."""
    return SequenceMatcher(
        None, *(re.sub(r"\W", "", text.lower()) for text in (heard, written)), autojunk=False
    ).ratio()
