"""The ids of a bank's stored rows."""

import polars as pl

from ...index.columns import ID, ORIGINAL, PROMPT, REWRITTEN
from ...index.errors import InputError
from ..tables import column
from ..tables.columns import find
from ..tables.stacking import as_text


def row_ids(rows: pl.DataFrame, id_columns: list[str] | None) -> pl.Series:
    """As text. A bank with no id column goes by numbers from 0, and a missing id is `row-N`."""
    numbers, names = pl.int_range(len(rows), eager=True).cast(pl.String), _names(rows, id_columns)
    if not names:
        return numbers
    # `bank add` moves ids that their column's type cannot hold to a column of text.
    names += [
        other for name in names for other in rows.columns if other.startswith(f"{name}_as_text")
    ]
    ids = [as_text(column(rows, name, "The bank")) for name in names]
    return pl.select(pl.coalesce(*ids, "row-" + numbers)).to_series()


def rows_with_id(rows: pl.DataFrame, id_columns: list[str] | None, wanted: str) -> pl.Series:
    """Marks them. `row-N` is always the row of that number, unless it is a row's own id."""
    marks = row_ids(rows, id_columns) == wanted
    if id_columns is None and not _names(rows, None):
        # Nothing says that this bank's rows go by their numbers, so no other reading may fit.
        for cells in rows.drop(ORIGINAL, REWRITTEN, PROMPT, strict=False):
            if cells.dtype != pl.Binary and (as_text(cells).eq_missing(wanted) & ~marks).any():
                raise InputError(
                    f"The id {wanted!r:.40} could be a row's number or a value of {cells.name!r}. "
                    f"Give --id-column {cells.name}, or --id row-{wanted:.40} for the number."
                )
    return marks if marks.any() else "row-" + row_ids(rows, []) == wanted


def _names(rows: pl.DataFrame, id_columns: list[str] | None) -> list[str]:
    if id_columns is not None:
        return list(id_columns)
    return [field.name] if (field := find(rows, ID, {}, "The bank")) else []
