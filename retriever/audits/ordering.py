"""Put a log's rows in order by a column of numbers or dates."""

import re
from datetime import UTC, datetime

import numpy as np
import polars as pl

from ...index.counting import counted
from ...index.errors import InputError
from ...index.progress import log
from ..tables.stacking import as_text

# Such a date may be day first or month first.
_TWO_WAYS = re.compile(r"\D{0,12}(\d\d?)[/.-](\d\d?)[/.-]\d\d")


def ordered(table: pl.DataFrame, key: str, name: str) -> pl.DataFrame:
    """Sort the rows by the column `key`, which the user calls `name`.

    Rows with equal values keep their order, and rows with no value are dropped.
    """
    values = table[key]
    if not (values.dtype.is_numeric() or values.dtype.is_temporal()):
        values = as_text(values).str.strip_chars().replace("", None)
        numbers = values.cast(pl.Float64, strict=False)
        values = numbers if numbers.count() == values.count() else _moments(values, name)
    if not values.count():
        raise InputError(f"{name!r} is empty. Give --over a column of dates or numbers.")
    if missing := values.null_count():
        log.info("%s with no value in %r are left out.", counted(missing, "row"), name)
    return (
        table.with_columns(values.alias("#order"))
        .drop_nulls("#order")
        .sort("#order", maintain_order=True)
    )


def _moments(texts: pl.Series, name: str) -> pl.Series:
    """Parse dates into Unix time, working out whether the day or the month comes first."""
    distinct = texts.drop_nulls().unique(maintain_order=True).to_list()
    leading = [tuple(map(int, found.groups())) for found in map(_TWO_WAYS.match, distinct) if found]
    # Only a number over 12 tells which way the dates are written.
    ways = [way for way in (False, True) if all(pair[way] <= 12 for pair in leading)]
    readings = [
        [_seconds(text, way, name) for text in distinct] for way in ways[: 1 + bool(leading)]
    ]
    if len({tuple(np.argsort(reading, kind="stable")) for reading in readings}) != 1:
        raise InputError(
            f"The dates in {name!r} could be day first or month first. Write them as 2024-01-31."
        )
    return texts.replace_strict(distinct, readings[0], default=None, return_dtype=pl.Float64)


def _seconds(text: str, day_first: bool, name: str) -> float:
    from dateutil import parser

    try:
        day_first = day_first and bool(_TWO_WAYS.match(text))
        moment = parser.parse(text, default=datetime(2000, 1, 1), dayfirst=day_first)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"{name!r} holds {text[:40]!r}, which is no date. "
            "Give --over a column of dates or of numbers."
        ) from error
