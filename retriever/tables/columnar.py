"""Read Parquet and Arrow files, and restore the index that pandas keeps in their metadata."""

import io
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

import polars as pl

from . import signatures
from .names import INDEX, may_hold_ids

_SLICES = 8  # batches that are unpacked at once
_PANDAS = '"index_columns":'


def columnar_batches(file: IO[bytes], kind: str, size: int) -> Iterator[pl.DataFrame]:
    if kind == signatures.PARQUET:
        metadata = pl.read_parquet_metadata(file).get("pandas", "")
    else:  # an Arrow file starts with its schema, which holds the metadata
        metadata = file.read(1 << 20).decode(errors="replace")
    # polars reads from the file descriptor, and a seek within Python's buffer does not move that.
    # Seeking to the end first forces a real rewind.
    file.seek(0, io.SEEK_END)
    file.seek(0)
    if kind == signatures.ARROW_STREAM:
        scan = pl.read_ipc_stream(file).lazy()
    else:
        scan = pl.scan_parquet(file) if kind == signatures.PARQUET else pl.scan_ipc(file)
    rows = scan.select(pl.len()).collect().item()
    index = _pandas_index(metadata, scan.collect_schema().names(), rows)
    # Read by slices, because `collect_batches` unpacks whole row groups, and several ahead.
    for start in range(0, max(rows, 1), _SLICES * size):
        part = scan.slice(start, _SLICES * size).collect()
        numbers = pl.int_range(start, start + len(part))
        part = part.with_columns(**{name: make(numbers) for name, make in index.items()})
        yield from part.iter_slices(size) if rows else [part]


def _pandas_index(metadata: str, names: list[str], rows: int) -> dict[str, Any]:
    """The columns that restore a pandas index, by name, each as a function of the row numbers."""
    with suppress(ValueError, KeyError, TypeError):
        [index], _ = json.JSONDecoder().raw_decode(metadata.partition(_PANDAS)[2].lstrip())
        has_ids = any(map(may_hold_ids, names))
        if isinstance(index, str):  # it is a stored column, whose name may not look like an id's
            return {INDEX: lambda _: pl.col(index)} if index in names and not has_ids else {}
        name, start, step = index["name"], index["start"], index["step"]
        if len(range(start, index["stop"], step)) == rows and (name or (start, step) != (0, 1)):
            name = str(name or INDEX)
            added = {name} if has_ids or may_hold_ids(name) else {name, INDEX}
            return dict.fromkeys(sorted(added - set(names)), lambda row: start + step * row)
    return {}
