"""Convert in-memory tables to polars, and the answers back to the caller's kind of table."""

from collections.abc import Mapping, Sequence, Sized
from datetime import date
from functools import cache
from importlib import import_module
from threading import Thread
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from ...index.columns import PROMPT, TEXTS
from ...index.errors import InputError
from ...index.pair import is_missing
from ...index.progress import log
from .chats import is_chat
from .names import INDEX, header_names, may_hold_ids
from .stacking import as_text, series_of

KINDS = (
    "a path or a list of paths, a pandas, polars or Arrow table, a Hugging Face data set, "
    "or a list of dicts or of pairs"
)

_STUCK_SECONDS = 10


def is_frame(source: object) -> bool:
    """Whether `source` is a single in-memory table."""
    if isinstance(source, list | tuple):
        return bool(source) and isinstance(source[0], Mapping | list | tuple)
    if isinstance(source, Mapping):
        return bool(source) and all(_is_column(source[name]) for name in source)
    return _is_data_set(source) or _wrapped(source) is not None


def to_polars(source: Any) -> pl.DataFrame:
    """Convert an in-memory table. A pandas index becomes a column, unless it only counts rows."""
    if isinstance(source, pl.DataFrame):
        return source.with_columns(as_text(cells) for cells in source if cells.dtype == pl.Object)
    if isinstance(source, list | tuple):
        rows = list(map(_as_record, source))
        names = dict.fromkeys(name for row in rows for name in row)
        source = {name: [row.get(name) for row in rows] for name in names}
    if isinstance(source, Mapping):
        return pl.DataFrame([_series(name, cells) for name, cells in source.items()])
    if _is_data_set(source):
        labels = {
            name: kind.names for name, kind in source.features.items() if hasattr(kind, "names")
        }
        return to_polars(source.with_format("arrow")[:]).with_columns(
            pl.col(name).replace_strict(range(len(names)), names, default=None)
            for name, names in labels.items()  # a `ClassLabel` stores the numbers of its texts
        )
    frame = _collected(source)
    if (index := nw.maybe_get_index(frame)) is None:
        return frame.to_polars()
    columns = [_series(cells.name, cells.to_list()) for cells in frame.iter_columns()]
    for level in filter(None, index.names if index.nlevels > 1 else ()):
        columns += [_series(level, index.get_level_values(level))] * (level not in frame.columns)
    if index.name is not None or index.to_list() != list(range(len(index))):
        has_ids = any(may_hold_ids(cells.name) for cells in columns)
        name = INDEX if index.name is None else str(index.name)
        names = {name} if has_ids or may_hold_ids(name) else {name, INDEX}
        names -= {cells.name for cells in columns}
        columns += [_series(name, index.to_list()) for name in sorted(names)]
    names = header_names([cells.name for cells in columns])
    return pl.DataFrame(list(map(pl.Series.alias, columns, names)))


def of_same_kind(answers: pl.DataFrame, source: Any, kept: Sequence[str]) -> Any:
    """Convert the answers, one for each row of `source`, to the same kind of table as `source`.

    A frame's `kept` columns are taken from it again, since a conversion may change their types.
    """
    if isinstance(source, pl.DataFrame) or not is_frame(source):
        return answers
    if isinstance(source, pl.LazyFrame):
        return answers.lazy()
    if isinstance(source, list | tuple):
        return answers.to_dicts()
    if isinstance(source, Mapping):
        return answers.to_dict(as_series=False)
    if _is_data_set(source):
        return type(source)(answers.to_arrow())
    frame = _collected(source)
    made = nw.from_dict(answers.to_dict(as_series=False), backend=frame.implementation)
    for name in (name for name in kept if name in frame.columns and name in made.columns):
        made = made.with_columns(
            frame[name].alias(f"input_{name}" if f"input_{name}" in answers else name)
        )
    index = nw.maybe_get_index(frame)
    return made.to_native() if index is None else made.to_native().set_axis(index)


def with_answers(batch: Any, answers: pl.DataFrame) -> Any:
    """Add the answers' columns to a frame or a dict of columns, renaming its own if they clash."""
    frame = None if isinstance(batch, Mapping) else _collected(batch)
    names, renames = list(batch if frame is None else frame.columns), {}
    for name in filter(names.__contains__, answers.columns):
        renames[name] = name
        while renames[name] in names:
            renames[name] = f"input_{renames[name]}"
        log.info("The input's column %r is kept as %r.", name, renames[name])
    if frame is None:
        kept = {renames.get(name, name): batch[name] for name in names}
        return kept | {cells.name: cells.to_numpy() for cells in answers}
    added = (nw.new_series(c.name, c.to_list(), backend=frame.implementation) for c in answers)
    return frame.rename(renames).with_columns(added).to_native()


def is_row(batch: object) -> bool:
    """Whether it is one row, as a data set's `map` gives without `batched`, and not columns."""
    if not isinstance(batch, Mapping):
        return False
    lists = (cells for cells in batch.values() if isinstance(cells, list) and cells)
    return not is_frame(batch) or any(isinstance(c[0], dict) and is_chat(c) for c in lists)


@cache
def require_polars(process: int) -> None:
    """Fail, and do not hang, in a process that was forked after its parent had used polars."""
    trial = Thread(target=pl.LazyFrame({"a": [1]}).select(pl.col("a") + 1).collect, daemon=True)
    trial.start()
    trial.join(_STUCK_SECONDS)
    if trial.is_alive():
        raise InputError(
            "polars cannot run in a process that was forked after it had been used. Leave out "
            'num_proc, since a Recoverer uses every core anyway, or start processes by "spawn".'
        )


def _is_column(cells: object) -> bool:
    return isinstance(cells, Sized) and not isinstance(cells, str | bytes | Mapping)


def _is_data_set(source: object) -> bool:
    """Whether `source` is a Hugging Face `Dataset`: an Arrow table unknown to Narwhals."""
    return hasattr(source, "with_format") and isinstance(getattr(source, "num_rows", None), int)


def _wrapped(source: Any) -> Any:
    if type(source).__name__ == "RecordBatch":
        source = import_module("pyarrow").table(source)
    try:
        frame = nw.from_native(source, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise InputError("Two columns have one name. Give each column its own name.") from error
    return frame if isinstance(frame, nw.DataFrame | nw.LazyFrame) else None


def _collected(source: Any) -> Any:
    if (frame := _wrapped(source)) is None:
        raise InputError(f"A {type(source).__name__} is no frame. Give a batch of columns.")
    return frame.collect() if isinstance(frame, nw.LazyFrame) else frame


def _series(name: object, cells: Any) -> pl.Series:
    """Convert a column to a polars series by way of Python values.

    A direct conversion could fail: a pandas column may mix types, and pyarrow may be missing.
    """
    plain = (v.tolist() if isinstance(v, np.ndarray | np.generic) else v for v in cells)
    values = [None if is_missing(value) else value for value in plain]
    kinds = {type(value) for value in values if value is not None}
    if len(kinds) == 1 and issubclass(kinds.pop(), date | bytes):
        return pl.Series(str(name), values)
    return series_of(str(name), values)


def _as_record(row: object) -> Mapping[Any, Any]:
    if isinstance(row, Mapping):
        return row
    if isinstance(row, tuple) and (fields := getattr(row, "_fields", None)):
        return dict(zip(fields, row, strict=True))
    if isinstance(row, list | tuple) and len(row) in (2, 3):
        return dict(zip([*TEXTS, PROMPT], row, strict=False))
    raise InputError(
        f"{row!r:.60} is no row. Give a dict, (original, rewritten), or those and the prompt."
    )
