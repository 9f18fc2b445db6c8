"""Measures a prompt without a tokenizer, since any model may read it."""

from __future__ import annotations

import re
from dataclasses import dataclass

# Pieces no longer than those of a small vocabulary, so that the count errs on the high side.
PIECE = re.compile(r" ?[A-Z]?[a-z]{1,7}| ?[A-Z]{1,3}|\d| ?[!-/:-@\[-`{-~]{1,2}|\s+", re.ASCII)


def estimate_tokens(text: str) -> int:
    beyond_ascii = len(text.encode("utf-8", "replace")) - len(text)
    return len(PIECE.findall(text)) + beyond_ascii


@dataclass
class Budget:
    tokens: int
    characters: int

    def spend(self, text: str) -> None:
        self.tokens -= estimate_tokens(text) + 1
        self.characters -= len(text) + 1

    def allows(self, text: str) -> bool:
        return len(text) < self.characters and estimate_tokens(text) < self.tokens
