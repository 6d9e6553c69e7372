"""The ids of a bank's stored rows."""

import polars as pl

from ...index.columns import ID, ORIGINAL, PROMPT, REWRITTEN
from ...index.errors import InputError
from ..tables import column
from ..tables.columns import find
from ..tables.stacking import as_text


def row_ids(rows: pl.DataFrame, id_columns: list[str] | None) -> pl.Series:
    """Each row's id, as text: `row-N` if it is missing, or N without an id column. N is from 0."""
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
    """A mask of the rows with this id. `row-N` means row N, unless a row has that as its own id."""
    marks = row_ids(rows, id_columns) == wanted
    if id_columns is None and not _names(rows, None):
        # The bank does not record that its ids are row numbers, so refuse an id that is also a
        # value in another row.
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
