"""Save and load a bank's derived part: the arrays and faiss indexes that were fitted to it.

It is a cache. It lives in a folder named by its fingerprint, and is rebuilt if missing or damaged.
"""

import hashlib
import json
import zlib
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar, get_type_hints
from zipfile import BadZipFile

import numpy as np

from ..files import checksum, flush, remove_folder, replacing
from ..vectors.faiss_index import FaissIndex

Stored = TypeVar("Stored")

_VALUES, _CHECKSUMS = "values.json", "checksums.json"


def save(folder: Path, fitted: Any, secret: bytes = b"") -> None:
    """Store a dataclass of arrays, indexes, plain values and more such dataclasses.

    With a `secret`, its texts are enciphered, and `load` needs the same secret to read them.
    """
    draft = folder.with_name("draft")
    remove_folder(draft)
    draft.mkdir(parents=True)
    try:
        values = {}
        for name, value in _leaves(fitted, ""):
            if isinstance(value, np.ndarray):
                np.save(draft / f"{name}.npy", _sealed(name, value, secret), allow_pickle=False)
            elif isinstance(value, FaissIndex):
                value.write(draft / f"{name}.faiss")
            else:
                values[name] = value
        (draft / _VALUES).write_text(json.dumps(values))
        sums = {file.name: checksum(file) for file in draft.iterdir()}
        (draft / _CHECKSUMS).write_text(json.dumps(sums))
        for file in draft.iterdir():
            flush(file)
        remove_folder(folder)
        draft.rename(folder)
    finally:
        remove_folder(draft)


def load(folder: Path, kind: type[Stored], secret: bytes = b"") -> Stored | None:
    """Memory-map what `save` stored. None if any of it is missing or damaged."""
    try:
        sums = json.loads((folder / _CHECKSUMS).read_text())
        if any(checksum(folder / name) != known for name, known in sums.items()):
            return None
        values = json.loads((folder / _VALUES).read_text())

        def leaf(name: str, hint: Any) -> Any:
            if hint is np.ndarray:
                stored = np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))
                return _sealed(name, stored, secret)
            return FaissIndex.read(folder / f"{name}.faiss") if hint is FaissIndex else values[name]

        return _built(kind, "", leaf)
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RuntimeError):
        return None


def save_archive(path: Path, fitted: Any) -> None:
    """Store a dataclass like those of `save`, but with no faiss index, in one compressed file."""
    leaves = dict(_leaves(fitted, ""))
    arrays = {
        name: leaves.pop(name) for name in list(leaves) if isinstance(leaves[name], np.ndarray)
    }
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, **arrays, values=json.dumps(leaves))


def load_archive(path: Path, kind: type[Stored]) -> Stored | None:
    try:
        with np.load(path) as arrays:
            values = json.loads(str(arrays["values"]))
            return _built(
                kind, "", lambda name, _: values[name] if name in values else arrays[name]
            )
    except (OSError, ValueError, KeyError, EOFError, BadZipFile, zlib.error):
        return None


def sweep(folder: Path) -> None:
    """Remove the folders beside `folder`: derived parts made from earlier rows or by older code."""
    for other in folder.parent.iterdir():
        if other.is_dir() and other != folder:
            remove_folder(other)


def _leaves(fitted: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for part in fields(fitted):
        value = getattr(fitted, part.name)
        if is_dataclass(value):
            yield from _leaves(value, f"{prefix}{part.name}.")
        else:
            yield prefix + part.name, value


def _built(kind: Any, prefix: str, leaf: Callable[[str, Any], Any]) -> Any:
    parts = {
        name: _built(hint, f"{prefix}{name}.", leaf)
        if is_dataclass(hint)
        else leaf(prefix + name, hint)
        for name, hint in get_type_hints(kind).items()
    }
    return kind(**parts)


def _sealed(name: str, array: np.ndarray, secret: bytes) -> np.ndarray:
    """Encipher or decipher the bytes of a `StringArray`: the same operation does both.

    Any other array is returned as it is, and so is every array if there is no secret.
    """
    if not (secret and name.endswith(".data")):
        return array
    stream = hashlib.shake_256(secret + name.encode()).digest(len(array))
    return array ^ np.frombuffer(stream, np.uint8)
