"""Read a table from files, folders, standard input or a frame, a batch at a time."""

import gzip
import io
import math
import re
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, TypeVar

import polars as pl

from ...index.batches import batches
from ...index.columns import ID
from ...index.errors import InputError, first_line, refuse_ignored
from ...index.files import StrPath
from ...index.progress import log
from . import formulas, grid, records, signatures
from .chats import find_chat
from .columnar import columnar_batches
from .columns import Columns, identified
from .documents import decoding
from .fields import Field
from .folders import document_rows
from .frames import is_frame, to_polars
from .names import NUMBER, OPTIONS, Reading, check_reading, header_names, role_of
from .sheets import sheet_rows
from .sources import Batch, Documents, Part, Source, Upload, label, parts
from .stacking import stacked

Item = TypeVar("Item")

BATCH_ROWS = 2048
_REMEDY = "Save it as CSV, JSON, Parquet or XLSX"


def read_table(source: Source, reading: Reading | None = None) -> pl.DataFrame:
    """Read a whole table under its own column names. Its files must name the texts alike."""
    reading, tables = reading or {}, []
    for part in (found := parts(source)):
        tables.append(stacked(list(read_batches(part, reading)), reading.get("id_column")))
        if _pair_names(tables[-1]) != _pair_names(tables[0]):
            raise InputError(
                f"{label(found[0])} and {label(part)} have different columns. Run "
                "`unprompt data convert --to kaggle` on each, or give one at a time."
            )
    return stacked(tables, reading.get("id_column"))


def read_named(source: Source, reading: Reading, need: Sequence[str]) -> pl.DataFrame:
    """Read a whole table under Kaggle's column names, with an id for each row."""
    return identified(stacked(list(named_batches(source, reading, need))))


def named_batches(
    source: Source, reading: Reading, need: Sequence[str], extras: Mapping[str, str] | None = None
) -> Iterator[pl.DataFrame]:
    """Yield a table's batches under Kaggle's column names, finding each file's columns anew.

    `extras` maps new names to further columns to add. The NUMBER column counts rows across files.
    """
    first = following = 0
    for part in parts(source):
        columns, fields, name, first = None, {}, label(part), following
        for batch in read_batches(part, reading, numbered=True):
            numbers = batch.drop_in_place(NUMBER) + first
            following = numbers[-1] + 1 if len(numbers) else following
            if columns is None:
                columns = Columns.find(batch, reading, name, need, [ID])
                fields = {key: Field.find(batch, own, name) for key, own in (extras or {}).items()}
                if ID not in columns.fields and not first:
                    log.info("%s has no id column, so its rows are numbered from 0.", name)
            made = (field.cells(batch).alias(key) for key, field in fields.items())
            yield columns.rename(batch).with_columns(*made, numbers)


def read_batches(
    part: Part, reading: Reading, most_bytes: float = math.inf, numbered: bool = False
) -> Generator[pl.DataFrame]:
    """Yield one table as at least one frame, under its own column names.

    The format is detected from the content. `most_bytes` bounds what a compressed file may unpack
    to. `numbered` adds the column NUMBER.
    """
    check_reading(reading)
    name, size, count = label(part), 0, 0
    try:
        with decoding(name, reading.get("encoding")), ExitStack() as stack:
            for batch in _any_batches(part, reading, stack, most_bytes):
                _bound(size := size + batch.estimated_size(), most_bytes)
                batch = _plainly_named(batch)
                if not numbered:
                    batch = batch.drop(NUMBER, strict=False)
                elif NUMBER not in batch:
                    batch = batch.hstack(
                        [pl.Series(NUMBER, range(count, count + len(batch)), pl.Int64)]
                    )
                count += len(batch)
                yield batch
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, pl.exceptions.PolarsError) as error:
        reason = getattr(error, "strerror", None) or first_line(error)
        what = "the path and the file" if getattr(error, "filename", None) else "its content"
        raise InputError(f"Cannot read {name}: {reason}. Check {what}.") from error


def _any_batches(
    part: Part, reading: Reading, stack: ExitStack, most_bytes: float
) -> Iterator[pl.DataFrame]:
    if is_frame(part):
        frame = to_polars(part)
        return frame.iter_slices(BATCH_ROWS) if len(frame) else iter([frame])
    if isinstance(part, Documents):
        return map(records.frame_of, _chunks(document_rows(part, reading.get("encoding"))))
    if isinstance(part, Batch):
        encoding = reading.get("encoding") or "utf-8-sig"
        files = (
            records.records(
                stack.enter_context(Path(path).open(encoding=encoding)), reading, str(path)
            )
            for path in (part.requests, part.results)
        )
        return _numbered(records.with_results(*files), records.frame_of)
    return _batches(_open(part, stack, most_bytes), reading, label(part))


def _plainly_named(frame: pl.DataFrame) -> pl.DataFrame:
    """Append `_` to the column names that polars takes for patterns: `*`, and `^...$`."""
    names = [name + "_" * (name == "*" or name[:1] + name[-1:] == "^$") for name in frame.columns]
    if names != frame.columns:
        frame = frame.clone()
        frame.columns = header_names(names)
    return frame


def _numbered(
    rows: Iterator[Item | None], frame_of: Callable[[list[Item]], pl.DataFrame]
) -> Iterator[pl.DataFrame]:
    """Batch rows into frames with a NUMBER column.

    A blank row (None) is skipped but still counted, so that answers join back to the table.
    """
    for batch in _chunks((number, row) for number, row in enumerate(rows) if row is not None):
        frame = frame_of([row for _, row in batch])
        numbers = pl.Series(NUMBER, [number for number, _ in batch], pl.Int64)
        yield frame.drop(NUMBER, strict=False).hstack([numbers]) if frame.width else frame


def _pair_names(frame: pl.DataFrame) -> tuple[object, ...]:
    texts = OPTIONS.keys() - {ID}
    return find_chat(frame), {name for name in frame.columns if role_of(name) in texts}


def _open(part: StrPath | Upload, stack: ExitStack, most_bytes: float) -> IO[bytes]:
    """Open a part as a seekable file. Pipes and gzip are first copied to a temporary file."""
    if isinstance(part, Upload):
        file = io.BytesIO(part.content)
    else:
        file = sys.stdin.buffer if part == "-" else stack.enter_context(Path(part).open("rb"))

    def spooled(stream: io.BufferedIOBase | IO[bytes]) -> IO[bytes]:
        copy = stack.enter_context(tempfile.TemporaryFile())
        while block := stream.read(1 << 20):
            copy.write(block)
            _bound(copy.tell(), most_bytes)
        copy.seek(0)
        return copy

    if part == "-" or not file.seekable():
        file = spooled(file)
    if signatures.format_of(file) == signatures.GZIP:
        file = spooled(gzip.GzipFile(fileobj=file, mode="rb"))
    if most_bytes < math.inf and zipfile.is_zipfile(file):
        _bound(sum(member.file_size for member in zipfile.ZipFile(file).infolist()), most_bytes)
    file.seek(0)
    return file


def _bound(size: float, most_bytes: float) -> None:
    if size > most_bytes:
        raise InputError(f"The table unpacks to over {most_bytes / 2**20:.0f} MB. Split it.")


def _batches(file: IO[bytes], reading: Reading, name: str) -> Iterator[pl.DataFrame]:
    kind = signatures.format_of(file)
    refuse_ignored("with a spreadsheet", kind == signatures.SHEETS, sheet=reading.get("sheet"))
    if kind in (signatures.PARQUET, signatures.ARROW, signatures.ARROW_STREAM):
        return columnar_batches(file, kind, BATCH_ROWS)
    if kind == signatures.SHEETS:
        return _grid_batches(sheet_rows(file, reading, name), reading, name)
    if kind != signatures.TEXT:
        raise signatures.unread(name, kind, "a table", _REMEDY)
    text = io.TextIOWrapper(file, reading.get("encoding") or "utf-8", newline="")
    start = text.read(4096)
    if "\0" in start[:16]:
        raise UnicodeError
    text.seek(0)
    text.read(start.startswith("\ufeff"))
    if re.match(r'\ufeff?\s*(?:null\s+)*(?:\{\s*["}]|\[\s*(?:[{"\]]|null\s*,))', start):
        frame_of = partial(records.frame_of, id_column=reading.get("id_column"))
        return _numbered(records.records(text, reading, name), frame_of)
    if re.match(r'\W?\s*```|(?:(?://|#|/\*)[^\n]*\n)+[\s\[]*\{\s*"', start):
        raise InputError(f"{name} starts with a code fence or a comment. Remove those lines.")
    if start.lstrip("\ufeff \t\r\n").lower().startswith(("<?xml", "<!doctype", "<html", "<table")):
        raise signatures.unread(name, "XML or HTML", "a table", _REMEDY)
    frames = _grid_batches(grid.delimited_rows(text, reading, name), reading, name)
    return frames if reading.get("raw") else map(_unescaped, frames)


def _unescaped(frame: pl.DataFrame) -> pl.DataFrame:
    names = pl.select(formulas.unescape(pl.lit(pl.Series(frame.columns)))).to_series()
    frame = frame.clone()
    frame.columns = list(map(str, range(frame.width)))
    frame = frame.with_columns(formulas.unescape(pl.col(pl.String)).name.keep())
    frame.columns = header_names(names.to_list())
    return frame


def _grid_batches(rows: Iterator[grid.Row], reading: Reading, name: str) -> Iterator[pl.DataFrame]:
    names, body = grid.table(rows, reading, name)

    def frame_of(batch: list[list[str]]) -> pl.DataFrame:
        columns = ([cells[at] or None for cells in batch] for at in range(len(names)))
        return pl.DataFrame(list(map(pl.Series, names, columns, [pl.String] * len(names))))

    return _numbered(body, frame_of)


def _chunks(items: Iterator[Item]) -> Iterator[list[Item]]:
    yield list(islice(items, BATCH_ROWS))
    yield from batches(items, BATCH_ROWS)
