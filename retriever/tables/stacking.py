"""Build and concatenate columns of mixed types without changing any value."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import polars as pl

from ...index.errors import InputError
from ...index.progress import log
from ...index.text.words import encodable
from .names import may_hold_ids

_EXACT = 2**53  # a float holds every whole number up to this


def series_of(name: str, values: list[Any], id_column: str | None = None) -> pl.Series:
    """A series of the values: in their own type if they all share one, or else as (JSON) text."""
    kinds = {type(value) for value in values if value is not None}
    largest = max((abs(v) for v in values if type(v) is int), default=0) if int in kinds else 0
    if kinds in (set(), {int}, {bool}) and largest < 2**63:
        return pl.Series(name, values)
    if kinds == {float} or (kinds == {int, float} and _as_floats(name, largest, id_column)):
        return pl.Series(name, values, pl.Float64, strict=False)
    if kinds in ({list}, {dict}):
        with suppress(pl.exceptions.PolarsError, TypeError, ValueError, OverflowError):
            nested = pl.Series(name, values)
            # polars would pad or cast values that differ in form, and cannot store an empty object.
            if nested.to_list() == values and "Struct({})" not in str(nested.dtype):
                return nested
    return _texts(name, values)


def stacked(frames: Sequence[pl.DataFrame], id_column: str | None = None) -> pl.DataFrame:
    """Concatenate frames. A column becomes text if no one type holds all its values exactly."""
    for name in dict.fromkeys(name for frame in frames for name in frame.columns):
        parts = [frame[name] for frame in frames if name in frame.columns]
        if not _alike([part for part in parts if part.dtype != pl.Null], id_column):
            frames = [f.with_columns(as_text(f[name])) if name in f.columns else f for f in frames]
    try:
        return pl.concat(frames, how="diagonal_relaxed")
    except pl.exceptions.PolarsError as error:
        raise InputError("A column's type changes down the table. Make it one.") from error


def appended(stored: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """Append new rows without changing the stored ones.

    New values that do not fit a stored column's type go into a text column, `NAME_as_text`.
    """
    for name, kind in stored.schema.items():
        if name not in new.columns or kind in (pl.Null, new[name].dtype):
            continue
        if (fitted := _cast_exactly(new[name], kind)) is not None:
            new = new.with_columns(fitted)
            continue
        other = f"{name}_as_text"
        while other in new.columns or stored.schema.get(other, pl.String) != pl.String:
            other += "_"
        log.info("The new rows' %r has another type, and is stored as %r.", name, other)
        new = new.with_columns(as_text(new[name]).alias(other)).drop(name)
    return pl.concat([stored, new], how="diagonal_relaxed")


def as_text(values: pl.Series) -> pl.Series:
    if values.dtype == pl.Binary:  # older writers of Parquet store text as bytes
        try:
            return values.cast(pl.String)
        except pl.exceptions.PolarsError as error:
            raise InputError(
                f"{values.name!r} holds bytes that are not UTF-8 text. Decode them."
            ) from error
    if values.dtype.is_nested() or values.dtype in (pl.Object, pl.Duration):
        return _texts(values.name, values.to_list())
    return values.cast(pl.String)


def _texts(name: str, values: list[Any]) -> pl.Series:
    def text(value: object) -> str:
        is_json = isinstance(value, dict | list | tuple | int | float)
        return encodable(
            json.dumps(value, ensure_ascii=False, default=str) if is_json else str(value)
        )

    return pl.Series(name, [None if value is None else text(value) for value in values], pl.String)


def _as_floats(name: str, largest: float, id_column: str | None) -> bool:
    """Whether a column's integers may become floats: only exactly, and never ids (1 is not 1.0)."""
    return largest <= _EXACT and not may_hold_ids(name, id_column)


def _alike(parts: list[pl.Series], id_column: str | None) -> bool:
    if all(part.dtype == parts[0].dtype for part in parts):
        return True
    whole = [part for part in parts if part.dtype.is_integer()]
    if len(whole) + sum(part.dtype.is_float() for part in parts) < len(parts):
        return False
    largest = max((abs(number) for part in whole for number in part.drop_nulls()), default=0)
    return len(whole) in (0, len(parts)) or _as_floats(parts[0].name, largest, id_column)


def _cast_exactly(values: pl.Series, kind: pl.DataType) -> pl.Series | None:
    if kind == pl.String:
        return as_text(values)
    with suppress(pl.exceptions.PolarsError):
        cast = values.cast(kind)  # a struct cast to a plain type stays a struct, with cast fields
        if cast.dtype == kind and cast.cast(values.dtype).equals(values):
            return cast
    return None
