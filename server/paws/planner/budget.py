"""Measures a prompt without a tokenizer, since any model may read it."""

import json
import re
from dataclasses import dataclass

# Pieces about as long as those of a small vocabulary; a larger one needs fewer.
PIECE = re.compile(r" ?[A-Z]?[a-z]{1,7}| ?[A-Z]{1,3}|\d| ?[!-/:-@\[-`{-~]{1,2}|\s+", re.ASCII)
CHARACTERS_A_TOKEN = 3


def estimate_tokens(text: str) -> int:
    beyond_ascii = len(text.encode("utf-8", "replace")) - len(text)
    return len(PIECE.findall(text)) + beyond_ascii


def characters_for(tokens: int, text: str) -> int:
    """How much of a text like this one fits. Figures and other scripts take more tokens than prose."""
    sample = text[: CHARACTERS_A_TOKEN * tokens]
    return min(len(sample) * tokens // max(estimate_tokens(sample), 1), CHARACTERS_A_TOKEN * tokens)


@dataclass
class Budget:
    tokens: int
    characters: int
    """As JSON counts them, since a reply carries the brief in JSON."""

    def spend(self, text: str) -> None:
        self.tokens -= estimate_tokens(text) + 1
        self.characters -= len(json.dumps(text))

    def spend_inline(self, text: str, times: int = 1) -> None:
        """For a text that takes no line of its own. A negative `times` gives its room back."""
        self.tokens -= times * estimate_tokens(text)
        self.characters -= times * (len(json.dumps(text)) - 2)

    def share(self, fraction: float) -> "Budget":
        return Budget(int(self.tokens * fraction), int(self.characters * fraction))

    def allows(self, text: str) -> bool:
        return len(json.dumps(text)) <= self.characters and estimate_tokens(text) < self.tokens
