"""BM25 with stemming, from a SQLite full-text index that is held in memory."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing


def score_words(words: Iterable[str], documents: Iterable[Sequence[str]]) -> dict[int, dict[str, float]]:
    """By a document's index, what each word adds to its score. A document is a name, a description and details."""
    scores: dict[int, dict[str, float]] = {}
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE texts USING fts5(name, description, details, tokenize=porter)")
        rows = ((number, *document) for number, document in enumerate(documents))
        index.executemany("INSERT INTO texts (rowid, name, description, details) VALUES (?, ?, ?, ?)", rows)
        for word in words:
            for number, score in index.execute("SELECT rowid, bm25(texts, 4, 1, 0.5) FROM texts(?)", [f'"{word}"']):
                scores.setdefault(number, {})[word] = -score
    return scores
