"""Records from JSON: an array, JSON Lines, or the other shapes that data frames are saved in."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, TextIO

import polars as pl

from ...index.errors import InputError
from . import chat_forms
from .chats import is_chat
from .names import INDEX, Reading, recognized
from .stacking import series_of

Record = dict[str, Any]

_BETWEEN = re.compile(r"[\s,]*")


def records(text: TextIO, reading: Reading, label: str) -> Iterator[Record | None]:
    """Yield each record of a JSON file. A `null` is a blank row, and a bare string is a prompt."""
    values = _values(text, label)
    first = list(islice(values, 2))
    if len(first) == 1 and isinstance(first[0], dict):
        first = _unwrapped(first[0], reading, label)
    for value in chain(first, values):
        if not isinstance(value, dict | str | None):
            raise InputError(f"{label} holds {value!r:.40}, not a record. Give one object a row.")
        yield {"prompt": value} if isinstance(value, str) else value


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


def _unwrapped(top: Record, reading: Reading, label: str) -> list[Any]:
    """The rows of a file that is a single object."""

    def known(record: Record) -> int:
        return len(recognized([name for name in record if name != "id"], reading))

    parts, data = list(top.values()), top.get("data")
    if isinstance(names := top.get("columns"), list) and isinstance(data, list):
        if not all(isinstance(row, list) and len(row) <= len(names) for row in data):
            raise InputError(f"{label}: each item of `data` must be a list that fits `columns`.")
        rows = [dict(zip(map(str, names), row, strict=False)) for row in data]
        index = top.get("index")
        return _indexed(rows, index if isinstance(index, list) else [])
    nested = (value for part in parts if isinstance(part, dict) for value in part.values())
    if any(map(is_chat, parts)) or (
        top.keys() & chat_forms.COLUMNS and any(map(is_chat, nested)) and not _is_by_column(top)
    ):
        return [top]
    tables = [
        name
        for name, part in top.items()
        if isinstance(part, list) and part and isinstance(part[0], dict)
        if known(part[0]) >= known(top)
    ]
    if len(tables) > 1:
        raise InputError(
            f"{label} has tables under {tables[0]!r} and {tables[1]!r}. Save each alone."
        )
    if tables:
        return top[tables[0]]
    if parts and all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        return [dict(zip(top, row, strict=True)) for row in zip(*parts, strict=True)]
    if not parts or not all(isinstance(part, dict) for part in parts):
        return [top]
    keys = list(dict.fromkeys(key for part in parts for key in part))
    numbered = all(key.isdecimal() for key in keys)
    if not numbered and known(dict.fromkeys(keys)) >= known(top):
        return _indexed(parts, list(top))
    if not numbered and any("." in str(name) for name in reading.values()):
        return [top]  # the user named nested fields, so this is one record
    return _indexed([{name: part.get(key) for name, part in top.items()} for key in keys], keys)


def _is_by_column(top: Record) -> bool:
    """Whether the JSON is in pandas' column layout: each column an object keyed by row number."""
    return all(isinstance(part, dict) and all(map(str.isdecimal, part)) for part in top.values())


def with_results(
    requests: Iterator[Record | None], results: Iterator[Record | None]
) -> Iterator[Record | None]:
    """A batch's requests, each with its result as `response`. A result may come in any order."""
    by_id = {str(row.get(chat_forms.BATCH_ID)): row for row in results if row}
    for row in requests:
        result = row and by_id.get(str(row.get(chat_forms.BATCH_ID)))
        found = (result[name] for name in chat_forms.BATCH_RESULTS if result and name in result)
        yield row and row | {"response": next(found, None)}


def _indexed(rows: list[Record], index: list[Any]) -> list[Record]:
    """Add each row's key in `index` as the INDEX field, unless the keys only count the rows."""
    if len(index) != len(rows):
        return rows
    with suppress(ValueError, TypeError):  # JSON's keys are texts, even where they were numbers
        if all(str(int(key)) == str(key) and abs(int(key)) < 2**63 for key in index):
            index = list(map(int, index))
    if index == list(range(len(rows))):
        return rows
    return [{INDEX: key} | row for key, row in zip(index, rows, strict=True)]


def frame_of(rows: list[Record], id_column: str | None = None) -> pl.DataFrame:
    names = dict.fromkeys(name for row in rows for name in row)
    columns = ((str(name), [row.get(name) for row in rows]) for name in names)
    return pl.DataFrame([series_of(name, values, id_column) for name, values in columns])
