"""A whole table of pairs in memory, for the commands that look at all of them together."""

from collections.abc import Mapping

import polars as pl

from ...index.columns import ID, TEXTS
from ...index.errors import InputError
from ..tables import Reading, Source, identified, label, named_batches, stacked
from ..tables.names import NUMBER
from ..tables.stacking import as_text


def read_pair_table(
    source: Source, reading: Reading, extras: Mapping[str, str | None], whole: bool = False
) -> pl.DataFrame:
    """Read a table's ids and two texts, and the columns in `extras`.

    `extras` maps each new name to a column of the source. With `whole`, all other columns stay too.
    """
    wanted = {key: name for key, name in extras.items() if name}
    kept = ID, NUMBER, *TEXTS, *wanted
    frames = named_batches(source, reading, TEXTS, wanted)
    table = stacked([frame[[c for c in frame.columns if whole or c in kept]] for frame in frames])
    return identified(table).with_columns(pl.col(TEXTS).fill_null(""))


def require_rows(table: pl.DataFrame, source: Source, job: str) -> None:
    if table.is_empty():
        raise InputError(f"{label(source)} has no rows. Give the pairs to {job}.")


def with_text_ids(table: pl.DataFrame) -> pl.DataFrame:
    """Keep only the id, cast to text, and the two texts."""
    return table.select(as_text(table[ID]), *TEXTS)


def by_value(table: pl.DataFrame, column: str) -> dict[str, pl.DataFrame]:
    """The rows of each value of a column, in the order in which the values first come."""
    parts = table.with_columns(as_text(table[column]).fill_null("")).partition_by(column)
    return {part[column][0]: part for part in parts}
