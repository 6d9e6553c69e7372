"""Vectors that were already paid for, kept by a hash of their text."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from .files import digest
from .progress import task

_CHUNK = 256


def stored_vectors(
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
        missing = sorted(set(texts) - found.keys(), key=lambda text: (len(text), text))
        with task(label, sum(map(len, missing))) as advance:
            for start in range(0, len(missing), _CHUNK):
                chunk = missing[start : start + _CHUNK]
                found.update(zip(chunk, map(np.ndarray.tobytes, encode(chunk)), strict=True))
                with store:
                    rows = [(digest(text), found[text]) for text in chunk]
                    store.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
                advance(sum(map(len, chunk)))
    return np.array([np.frombuffer(found[text], np.float32) for text in texts])
