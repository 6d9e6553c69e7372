"""Records from JSON: an array, JSON Lines, or the other shapes that data frames are saved in."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TextIO

import polars as pl

from ..errors import InputError
from ..text.pair import encodable
from .columns import recognized

Record = dict[str, Any]

_BETWEEN = re.compile(r"[\s,]*")


def records(text: TextIO, label: str) -> Iterator[Record]:
    values = _values(text, label)
    first = next(values, None)
    second = next(values, None)
    if isinstance(first, dict) and second is None:
        values = iter(_unwrapped(first, label))
    else:
        values = (v for part in ([first, second], values) for v in part if v is not None)
    for value in values:
        if not isinstance(value, dict | str):
            raise InputError(f"{label} holds {value!r:.40}, not a record. Give one object a row.")
        yield value if isinstance(value, dict) else {"prompt": value}


def _values(text: TextIO, label: str) -> Iterator[Any]:
    """Each item of a top-level array, or each top-level value, without loading the file whole."""
    decoder = json.JSONDecoder(parse_constant=lambda _: None)  # pandas writes NaN for null
    buffer = text.read(1 << 20).lstrip()
    in_array = buffer.startswith("[")
    position, count = int(in_array), 0
    while True:
        position = _BETWEEN.match(buffer, position).end()  # pyright: ignore[reportOptionalMemberAccess]
        if in_array and buffer.startswith("]", position):
            in_array, position = False, position + 1
            continue
        try:
            value, position = decoder.raw_decode(buffer, position)
        except (ValueError, RecursionError) as error:
            if more := text.read(max(len(buffer) - position, 1 << 20)):
                buffer, position = buffer[position:] + more, 0
                continue
            if position == len(buffer) and not in_array:
                return
            reason = getattr(error, "msg", "nested too deeply")
            raise InputError(
                f"{label}: record {count + 1} is not valid JSON ({reason}). Mend it or save again."
            ) from error
        count += 1
        yield value


def _unwrapped(top: Record, label: str) -> list[Any]:
    """The rows of a file that is a single object."""
    parts, named = list(top.values()), len(recognized(list(top), {})) > ("id" in top)
    if isinstance(top.get("columns"), list) and isinstance(top.get("data"), list):
        return [dict(zip(top["columns"], row, strict=False)) for row in top["data"]]
    tables = [k for k, p in top.items() if isinstance(p, list) and p and isinstance(p[0], dict)]
    if len(tables) > 1 and not named:
        raise InputError(
            f"{label} has tables under {tables[0]!r} and {tables[1]!r}. Save each alone."
        )
    if tables and not named:
        return top[tables[0]]
    if parts and all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        return [dict(zip(top, row, strict=True)) for row in zip(*parts, strict=True)]
    if parts and all(isinstance(part, dict) for part in parts):
        if not named and not all(key.isdigit() for key in parts[0]):
            return [{"id": key} | row for key, row in top.items()]
        return [{name: part.get(key) for name, part in top.items()} for key in parts[0]]
    return [top]


def frame_of(rows: list[Record]) -> pl.DataFrame:
    names = dict.fromkeys(name for row in rows for name in row)
    return pl.DataFrame([_series(name, [row.get(name) for row in rows]) for name in names])


def _series(name: str, values: list[Any]) -> pl.Series:
    """Values keep their type where a whole column shares it. The rest become JSON text."""
    kinds = {type(value) for value in values if value is not None}
    fits = int not in kinds or all(abs(v) < 2**63 for v in values if type(v) is int)
    if not kinds or (fits and kinds in ({int}, {float}, {int, float}, {bool})):
        return pl.Series(name, values, pl.Float64 if float in kinds else None, strict=False)
    if kinds in ({list}, {dict}):
        with suppress(pl.exceptions.PolarsError, TypeError, ValueError, OverflowError):
            nested = pl.Series(name, values)
            if nested.to_list() == values:  # polars would pad or cast values that differ in form
                return nested
    texts = [
        v if v is None or isinstance(v, str) else json.dumps(v, ensure_ascii=False) for v in values
    ]
    return pl.Series(name, [v and encodable(v) for v in texts], pl.String)
