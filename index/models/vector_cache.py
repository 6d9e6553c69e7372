"""Vectors that were already paid for, kept by a hash of their text."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from ..files import digest
from .encoders import encode_distinct


def cached_vectors(
    path: Path, texts: Sequence[str], encode: Callable[[list[str]], np.ndarray], label: str
) -> np.ndarray:
    """The texts' vectors. Only those that `path` lacks are encoded, so a cut run resumes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        return _through(path, texts, encode, label)
    except sqlite3.OperationalError as error:
        raise OSError(f"{error}: {path}") from error
    except sqlite3.DatabaseError:  # damaged, and only a cache
        path.unlink()
        return _through(path, texts, encode, label)


def _through(
    path: Path, texts: Sequence[str], encode: Callable[[list[str]], np.ndarray], label: str
) -> np.ndarray:
    with closing(sqlite3.connect(path, timeout=600)) as store:
        store.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)")
        found: dict[str, bytes] = {}
        for text in texts:
            for (vector,) in store.execute(
                "SELECT vector FROM vectors WHERE key=?", [digest(text)]
            ):
                found[text] = vector
        for chunk in encode_distinct(set(texts) - found.keys(), encode, label):
            found |= {text: vector.tobytes() for text, vector in chunk.items()}
            with store:
                rows = [(digest(text), found[text]) for text in chunk]
                store.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
    return np.array([np.frombuffer(found[text], np.float32) for text in texts])
