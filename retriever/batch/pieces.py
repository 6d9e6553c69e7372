"""Store a long table on disk in numbered pieces: temporarily, or so that a run can resume."""

import io
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import polars as pl
from filelock import FileLock, Timeout

from ...index.errors import InputError
from ...index.files import digest, remove_folder, replacing
from ...index.progress import log
from ..tables import stacked


@dataclass
class Spool:
    """Pieces in an unnamed temporary file, so that even a killed run leaves no text behind."""

    file: IO[bytes]
    extents: dict[int, tuple[int, int]] = field(default_factory=dict)
    digest: str = ""  # a running hash of all that was written
    names: dict[str, None] = field(default_factory=dict)  # every piece's column names, in order

    def has(self, piece: int) -> bool:
        return piece in self.extents

    def write(self, piece: int, frame: pl.DataFrame) -> None:
        content = _packed(frame)
        self.extents[piece] = self.file.seek(0, io.SEEK_END), self.file.write(content)
        self.digest = digest(self.digest, content)
        self.names |= dict.fromkeys(frame.columns)

    def read(self, piece: int) -> pl.DataFrame:
        start, size = self.extents[piece]
        self.file.seek(start)
        frame = pl.read_parquet(self.file.read(size))
        return frame.with_columns(pl.lit(None).alias(n) for n in self.names if n not in frame)


@dataclass(frozen=True)
class Checkpoint:
    """Pieces in a folder, a file for each, from which a stopped run resumes.

    Each file starts with the checksum of the rest. A damaged piece counts as not done.
    """

    folder: Path

    def has(self, piece: int) -> bool:
        with suppress(OSError):
            stored = self._path(piece).read_bytes()
            return stored[:4] == _checksum(piece, stored[4:])
        return False

    def write(self, piece: int, frame: pl.DataFrame) -> None:
        content = _packed(frame)
        with replacing(self._path(piece)) as draft:
            draft.write_bytes(_checksum(piece, content) + content)

    def read(self, piece: int) -> pl.DataFrame:
        return pl.read_parquet(self._path(piece).read_bytes()[4:])

    def _path(self, piece: int) -> Path:
        return self.folder / f"{piece}.piece"


Pieces = Spool | Checkpoint


def frames(pieces: Pieces, count: int) -> Iterator[pl.DataFrame]:
    """Yield every piece under one schema, since columns and types can vary in or among files."""
    widest, settled = pieces.read(0).clear(), False
    while not settled:  # a type that a late piece brings may not suit an early one
        before = widest.schema
        for piece in range(count):
            widest = stacked([widest, pieces.read(piece)]).clear()
        settled = widest.schema == before
    for piece in range(count):
        yield stacked([widest, pieces.read(piece)])


@contextmanager
def spool() -> Iterator[Spool]:
    with tempfile.TemporaryFile() as file:
        yield Spool(file)


@contextmanager
def checkpoint(out: Path, job: str) -> Iterator[Checkpoint]:
    """Lock and open the checkpoint for `out`, and delete it once the run has succeeded.

    `job` is a hash of the input, bank and options. Pieces of any other job are thrown away.
    """
    root = out.with_name(f".{out.name}.unfinished")
    root.mkdir(exist_ok=True)
    try:
        with FileLock(root / "lock", timeout=0):
            for other in root.iterdir():
                if other.is_dir() and other.name != job:
                    log.info("An unfinished run had other input or options: starting afresh.")
                    remove_folder(other)
            (root / job).mkdir(exist_ok=True)
            yield Checkpoint(root / job)
    except Timeout as error:
        raise InputError(
            f"Another run is writing {out}. Wait for it, or choose another."
        ) from error
    except InputError:  # the same run would only fail again
        remove_folder(root)
        raise
    remove_folder(root)


def _packed(frame: pl.DataFrame) -> bytes:
    frame.write_parquet(file := io.BytesIO())
    return file.getvalue()


def _checksum(piece: int, content: bytes) -> bytes:
    return zlib.crc32(content, piece + 1).to_bytes(4)
