"""An SQLite cache of texts' vectors, keyed by a hash of the text."""

import sqlite3
import zlib
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from ..files import digest
from .encoders import encode_distinct

_SELECT = "SELECT vector, checksum FROM checked WHERE key=?"
_NOT_DAMAGE = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_BUSY", "SQLITE_READONLY")


def cached_vectors(
    path: Path, texts: Sequence[str], encode: Callable[[list[str]], np.ndarray], label: str
) -> np.ndarray:
    """The texts' vectors, (texts, width). Only those missing or damaged in `path` are encoded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        return _through(path, texts, encode, label)
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        if getattr(error, "sqlite_errorname", "").startswith(_NOT_DAMAGE):
            raise OSError(f"{error}: {path}") from error
        path.unlink()  # the file is damaged, and as a cache it can be made again
        return _through(path, texts, encode, label)


def _through(
    path: Path, texts: Sequence[str], encode: Callable[[list[str]], np.ndarray], label: str
) -> np.ndarray:
    with closing(sqlite3.connect(path, timeout=600)) as store:
        store.execute(
            "CREATE TABLE IF NOT EXISTS checked (key TEXT PRIMARY KEY, vector BLOB, checksum INT)"
        )
        store.text_factory = bytes  # damage can turn a blob into a text that will not decode
        found: dict[str, bytes] = {}
        for text in texts:
            for vector, checksum in store.execute(_SELECT, [digest(text)]):
                if isinstance(vector, bytes) and checksum == _checksum(text, vector):
                    found[text] = vector
        for chunk in encode_distinct(set(texts) - found.keys(), encode, label):
            found |= {text: vector.tobytes() for text, vector in chunk.items()}
            with store:
                rows = [(digest(t), found[t], _checksum(t, found[t])) for t in chunk]
                store.executemany("INSERT OR REPLACE INTO checked VALUES (?, ?, ?)", rows)
    return np.array([np.frombuffer(found[text], np.float32) for text in texts])


def _checksum(text: str, vector: bytes) -> int:
    return zlib.crc32(vector, zlib.crc32(text.encode()))
