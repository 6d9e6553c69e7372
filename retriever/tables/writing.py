"""Write a table, whole or not at all, in the format of its file's extension."""

import gzip
import io
import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl
from polars.io.plugins import register_io_source

from ...index.bank.source import holds_file
from ...index.errors import InputError
from ...index.files import StrPath, replacing
from ...index.progress import log
from ...index.text.controls import escaped
from . import formulas
from .names import Reading, may_hold_ids
from .reading import BATCH_ROWS
from .sources import FORMATS, Source, as_folder, extension, source_list

_CELL_CHARACTERS, _SHEET_ROWS, _SHEET_COLUMNS = 32_767, 1_048_575, 16_384


class _Terminal(io.BytesIO):
    """Writes to a terminal with control characters escaped. Pipes and files get texts unchanged."""

    def write(self, content: Any) -> int:
        return sys.stdout.write(escaped(content.decode()))

    def writelines(self, lines: Iterable[Any]) -> None:
        for line in lines:
            self.write(line)


def check_output(out: StrPath | None, *sources: Source | None, is_table: bool = True) -> None:
    """Refuse a bad output path before any work is done."""
    if out is None or out == "-":
        return
    path = Path(out)
    for part in (part for source in sources if source is not None for part in source_list(source)):
        if isinstance(part, str | os.PathLike) and _same_file(path, Path(part)):
            raise InputError(f"The output {out} is also an input. Choose another path.")
        if (folder := as_folder(part)) and folder.resolve() in path.resolve().parents:
            raise InputError(f"The output {out} lies in the input {part}. Choose another folder.")
    if any(holds_file(folder, path.resolve()) for folder in path.resolve().parents):
        raise InputError(f"The output {out} is a file of a bank. Choose another path.")
    if is_table:
        _format(path)
    if path.is_dir() or not path.resolve().parent.is_dir():
        raise InputError(f"Cannot write {out}. Give a file name in a folder that exists.")
    if not os.access(path.resolve().parent, os.W_OK):
        raise InputError(f"Cannot write {out}: its folder is read-only. Choose another.")


def _same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()


def _format(path: Path) -> str:
    kind = extension(path.name)
    if kind not in FORMATS:
        raise InputError(f"Cannot tell the format of {path}. End it in .{', .'.join(FORMATS)}.")
    return kind


def write_table(table: pl.DataFrame, out: StrPath, reading: Reading | None = None) -> None:
    write_frames(table.iter_slices(BATCH_ROWS) if len(table) else [table], out, reading or {})


def write_frames(
    frames: Iterable[pl.DataFrame], out: StrPath, reading: Reading, piped: str = "csv"
) -> None:
    """Write one or more frames of one schema as a table.

    If `out` is `-`, the table goes to standard output in the format `piped`.
    """
    if out == "-":
        _write(
            iter(frames), _Terminal() if sys.stdout.isatty() else sys.stdout.buffer, piped, reading
        )
        sys.stdout.flush()
        return
    path = Path(out)
    with replacing(path) as draft, ExitStack() as stack:
        file: Any = stack.enter_context(draft.open("wb"))
        if path.suffix.lower() == ".gz":
            file = stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0))
        _write(iter(frames), file, _format(path), reading)


def as_csv(table: pl.DataFrame) -> str:
    _write(iter([table]), file := io.BytesIO(), "csv", {})
    return file.getvalue().decode()


def _write(rest: Iterator[pl.DataFrame], file: Any, kind: str, reading: Reading) -> None:
    first = next(rest)
    frames, names = chain([first], rest), first.columns
    if kind == "parquet":
        stream = register_io_source(lambda *_: frames, schema=first.schema)
        stream.sink_parquet(file, row_group_size=8 * BATCH_ROWS)
    elif kind == "xlsx":
        _write_sheet(frames, names, file)
    elif kind in ("csv", "tsv"):
        _write_delimited(frames, names, file, "," if kind == "csv" else "\t", reading)
    else:
        lines = (
            _flat(frame, json_types=True).write_ndjson().encode() for frame in frames if len(frame)
        )
        if kind != "json":
            file.writelines(lines)
            return
        file.write(b"[")
        for position, text in enumerate(lines):
            file.write((b",\n" if position else b"\n") + text.rstrip().replace(b"\n", b",\n"))
        file.write(b"\n]\n")


def _flat(batch: pl.DataFrame, json_types: bool = False) -> pl.DataFrame:
    """Cast columns to text, except numbers and, with `json_types`, all that JSON can hold."""

    def text(value: object) -> str:
        if isinstance(value, list | dict):
            return json.dumps(value, default=text, ensure_ascii=False)
        return value.hex() if isinstance(value, bytes) else str(value)

    def flat(series: pl.Series) -> pl.Series:
        awkward = any(kind in str(series.dtype) for kind in ("Binary", "Duration", "Object"))
        if awkward or (series.dtype.is_nested() and not json_types):
            cells = [None if value is None else text(value) for value in series.to_list()]
            return pl.Series(series.name, cells, pl.String)
        return series if json_types or series.dtype.is_numeric() else series.cast(pl.String)

    return pl.DataFrame([flat(series) for series in batch])


def _write_delimited(
    frames: Iterable[pl.DataFrame], names: list[str], file: Any, separator: str, reading: Reading
) -> None:
    header = pl.DataFrame([names], dict.fromkeys(names, pl.String), orient="row")
    marked = 0
    for frame in chain([header], map(_flat, frames)):
        texts = [
            (pl.nth(at), frame is not header and may_hold_ids(name, reading.get("id_column")))
            for at, name in enumerate(names)
            if frame.dtypes[at] == pl.String and not reading.get("raw")
        ]
        marked += sum(frame.select(formulas.is_risky(*cells).sum()).item() for cells in texts)
        frame = frame.with_columns(formulas.escape(*cells) for cells in texts)
        file.write(frame.write_csv(separator=separator, include_header=False).encode())
    if marked:
        log.info(
            "Cells that a spreadsheet would run as a formula got an apostrophe in front: %s. "
            "unprompt takes it off when it reads them, and --raw leaves it out.",
            f"{marked:,}",
        )


def check_sheet(frames: Iterable[pl.DataFrame]) -> None:
    """Raise if the rows would not fit a sheet."""
    for _ in _sheet_rows(frames):
        pass


def _sheet_rows(
    frames: Iterable[pl.DataFrame], names: Sequence[str] = ()
) -> Iterator[tuple[Any, ...]]:
    rows = chain.from_iterable(_flat(frame).iter_rows() for frame in frames)
    for row, cells in enumerate(chain([tuple(names)], rows)):
        if row > _SHEET_ROWS or len(cells) > _SHEET_COLUMNS:
            most = f"{_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns"
            raise InputError(f"A sheet holds {most}. Write Parquet or CSV.")
        if any(len(str(cell).encode("utf-16-le")) > 2 * _CELL_CHARACTERS for cell in cells):
            raise InputError(
                f"Row {row} has a text over the {_CELL_CHARACTERS:,} characters that an XLSX cell "
                "holds. Write Parquet, JSON or CSV."
            )
        yield cells


def _write_sheet(frames: Iterable[pl.DataFrame], names: list[str], file: Any) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate(_sheet_rows(frames, names)):
            for position, cell in enumerate(cells):
                if isinstance(cell, int | float) and abs(cell) < 1e15:  # Excel keeps 15 digits
                    sheet.write_number(row, position, cell)
                elif cell is not None:
                    sheet.write_string(row, position, str(cell))
