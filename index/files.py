"""Where things are cached, and how a file is replaced whole or not at all."""

import hashlib
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from .errors import first_line

StrPath = str | os.PathLike[str]


def cache_folder() -> Path:
    return Path(os.environ.get("UNPROMPT_CACHE") or user_cache_path("unprompt"))


def digest(*parts: str | bytes) -> str:
    """A short, stable hash of the parts: 24 hex digits of SHA-256."""
    whole = hashlib.sha256()
    for part in parts:
        whole.update(part.encode(errors="replace") if isinstance(part, str) else part)
        whole.update(b"\0")
    return whole.hexdigest()[:24]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]


def checksum(path: Path) -> list[int]:
    """A file's size and CRC-32, which is quick enough to take each time that it is loaded."""
    total = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            total = zlib.crc32(block, total)
    return [path.stat().st_size, total]


def flush(path: Path) -> None:
    """Get a file onto the disk before anything is renamed to point at it."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def replacing(path: Path, like: Path | None = None) -> Iterator[Path]:
    """Yield a draft's path; the draft becomes `path` only if the block succeeds.

    It takes the permissions of the file that it replaces, or of `like`.
    """
    path = path.resolve()
    draft = path.with_name(f".draft-{os.urandom(4).hex()}-{path.name}")
    try:
        model = like or path
        draft.touch(0o600 if model.exists() else 0o666)
        yield draft
        flush(draft)
        if model.exists():
            shutil.copymode(model, draft)
        draft.replace(path)
    except Exception as error:
        if not isinstance(error, OSError) and any(
            s in str(error) for s in ("os error ", "[Errno ")
        ):
            # polars and XlsxWriter report a full disk in types of their own.
            raise OSError(f"Cannot write {path}: {first_line(error)}") from error
        raise
    finally:
        draft.unlink(missing_ok=True)


def remove_folder(path: Path) -> None:
    """Remove a folder if possible. Windows keeps memory-mapped files; a later write clears them."""
    shutil.rmtree(path, ignore_errors=True)
