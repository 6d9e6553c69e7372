"""Finished pieces of a long run, kept beside its output so that an interrupted run resumes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from filelock import FileLock, Timeout

from ...index.errors import InputError
from ...index.files import remove_folder, replacing
from ...index.progress import log
from ...index.tables import stacked


@dataclass(frozen=True)
class Checkpoint:
    folder: Path

    def path(self, piece: int) -> Path:
        return self.folder / f"{piece}.parquet"

    def write(self, piece: int, frame: pl.DataFrame) -> None:
        with replacing(self.path(piece)) as draft, draft.open("wb") as file:
            frame.write_parquet(file)

    def read(self, piece: int) -> pl.DataFrame:
        return pl.read_parquet(self.path(piece).read_bytes())

    def frames(self, pieces: int) -> Iterator[pl.DataFrame]:
        """Every piece under one schema: JSON's columns and types can vary down a file."""
        widest = self.read(0).clear()
        for piece in range(1, pieces):
            widest = stacked([widest, self.read(piece).clear()])
        for piece in range(pieces):
            yield stacked([widest, self.read(piece)])


@contextmanager
def checkpoint(out: Path, job: str) -> Iterator[Checkpoint]:
    """`job` names the input, bank and options. Pieces of any other job are thrown away."""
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
