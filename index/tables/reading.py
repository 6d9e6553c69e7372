"""Read a table from a file, standard input or a frame, a batch at a time."""

import gzip
import io
import math
import os
import re
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import IO, TypeVar

import polars as pl

from ..batches import batches
from ..errors import InputError, first_line
from ..files import StrPath
from . import formulas, grid, records
from .columns import Reading, check_reading, header_names, recognized
from .documents import decoding

Source = StrPath | pl.DataFrame
Item = TypeVar("Item")

BATCH_ROWS = 2048
_PARQUET_ROWS = 8 * BATCH_ROWS


def label(source: Source) -> str:
    if isinstance(source, pl.DataFrame):
        return "The frame"
    return "Standard input" if source == "-" else str(source)


def source_list(sources: Source | Sequence[Source]) -> list[Source]:
    return [sources] if isinstance(sources, str | os.PathLike | pl.DataFrame) else list(sources)


def read_table(source: Source, reading: Reading | None = None) -> pl.DataFrame:
    check_reading(reading or {})
    if isinstance(source, pl.DataFrame):
        return source
    return stacked(list(read_batches(source, reading or {})))


def stacked(frames: list[pl.DataFrame]) -> pl.DataFrame:
    try:
        return pl.concat(frames, how="diagonal_relaxed")
    except pl.exceptions.PolarsError as error:
        raise InputError(
            "A column holds lists in some rows and plain values in others. Make them alike."
        ) from error


def read_batches(
    source: Source, reading: Reading, most_bytes: float = math.inf
) -> Generator[pl.DataFrame]:
    """At least one frame, in the file's own column names. The content tells the format.

    `most_bytes` bounds what a compressed file may unpack to.
    """
    check_reading(reading)
    if isinstance(source, pl.DataFrame):
        yield from source.iter_slices(BATCH_ROWS) if len(source) else [source]
        return
    name = label(source)
    try:
        with decoding(name, reading.get("encoding")), ExitStack() as stack:
            file = _open(source, stack, most_bytes)
            size = 0
            for batch in _batches(file, reading, name):
                _bound(size := size + batch.estimated_size(), most_bytes)
                yield batch
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, pl.exceptions.PolarsError) as error:
        reason = getattr(error, "strerror", None) or first_line(error)
        raise InputError(f"Cannot read {name}: {reason}. Check the path and the file.") from error


def _open(source: StrPath, stack: ExitStack, most_bytes: float) -> IO[bytes]:
    """A plain file that can be read twice. Pipes and gzip pass through a temporary one."""
    file = sys.stdin.buffer if source == "-" else stack.enter_context(Path(source).open("rb"))

    def spooled(stream: io.BufferedIOBase | IO[bytes]) -> IO[bytes]:
        copy = stack.enter_context(tempfile.TemporaryFile())
        while block := stream.read(1 << 20):
            copy.write(block)
            _bound(copy.tell(), most_bytes)
        copy.seek(0)
        return copy

    if source == "-" or not file.seekable():
        file = spooled(file)
    if _begins(file, b"\x1f\x8b"):
        file = spooled(gzip.GzipFile(fileobj=file, mode="rb"))
    if _begins(file, b"PK\x03\x04"):
        _bound(sum(part.file_size for part in zipfile.ZipFile(file).infolist()), most_bytes)
        file.seek(0)
    return file


def _bound(size: float, most_bytes: float) -> None:
    if size > most_bytes:
        raise InputError(f"The table unpacks to over {most_bytes / 2**20:.0f} MB. Split it.")


def _begins(file: IO[bytes], *marks: bytes) -> bool:
    start = file.read(8)
    file.seek(0)
    return start.startswith(marks)


def _batches(file: IO[bytes], reading: Reading, name: str) -> Iterator[pl.DataFrame]:
    if _begins(file, b"PAR1"):
        scan = pl.scan_parquet(file)
        yield scan.head(BATCH_ROWS).collect()
        # By slices: `collect_batches` unpacks whole row groups, and several ahead.
        for start in range(BATCH_ROWS, scan.select(pl.len()).collect().item(), _PARQUET_ROWS):
            yield from scan.slice(start, _PARQUET_ROWS).collect().iter_slices(BATCH_ROWS)
        return
    if _begins(file, b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        yield from _grid_batches(_sheet_rows(file, reading, name), reading, name)
        return
    text = io.TextIOWrapper(file, reading.get("encoding") or "utf-8", newline="")
    start = text.read(4096)
    if "\0" in start[:16]:
        raise UnicodeError
    text.seek(0)
    text.read(start.startswith("\ufeff"))
    if "".join(start.lstrip("\ufeff").split()).startswith(('{"', "[{", '["', "[]", "{}")):
        for batch in _chunks(records.records(text, name)):
            yield records.frame_of(batch)
        return
    if re.match(r'\W?\s*```|(?:(?://|#|/\*)[^\n]*\n)+[\s\[]*\{\s*"', start):
        raise InputError(f"{name} starts with a code fence or a comment. Remove those lines.")
    for frame in _grid_batches(grid.delimited_rows(text, reading, name), reading, name):
        if not reading.get("raw"):
            names = pl.select(formulas.unescape(pl.lit(pl.Series(frame.columns)))).to_series()
            frame = frame.select(formulas.unescape(pl.nth(i)) for i in range(frame.width))
            frame.columns = header_names(names.to_list())
        yield frame


def _sheet_rows(file: IO[bytes], reading: Reading, name: str) -> Iterator[grid.Row]:
    import fastexcel

    sheets: dict[str, pl.DataFrame] = {}
    try:
        book = fastexcel.read_excel(file.read())
        for title in book.sheet_names:
            sheets[title] = book.load_sheet(title, header_row=None, dtypes="string").to_polars()
    except fastexcel.FastExcelError as error:
        raise InputError(f"Cannot read {name}: {first_line(error)}. Save it as XLSX.") from error
    sheets = {title: sheet.fill_null("") for title, sheet in sheets.items() if len(sheet)}
    known = {
        title: max(len(recognized(cells, reading)) for cells in sheet.head(50).rows())
        for title, sheet in sheets.items()
    }
    best = [title for title in sheets if known[title] >= min(max(known.values()), 2)]
    if len(best) > 1:
        raise InputError(
            f"{name} has tables on the sheets {best[0]!r} and {best[1]!r}. "
            "Save each in its own file."
        )
    return enumerate(sheets[best[0]].iter_rows() if best else (), 1)


def _grid_batches(rows: Iterator[grid.Row], reading: Reading, name: str) -> Iterator[pl.DataFrame]:
    names, body = grid.table(rows, reading, name)
    for batch in _chunks(body):
        columns = {key: [cells[i] or None for cells in batch] for i, key in enumerate(names)}
        yield pl.DataFrame(columns, dict.fromkeys(names, pl.String))


def _chunks(items: Iterator[Item]) -> Iterator[list[Item]]:
    yield list(islice(items, BATCH_ROWS))
    yield from batches(items, BATCH_ROWS)
