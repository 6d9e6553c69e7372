"""A table that was uploaded: its answers, and the prompts that made it."""

from contextlib import closing

import polars as pl

from ... import retriever
from ...index.errors import InputError
from ...index.tables import ID, ORIGINAL, PROMPT, REWRITTEN, named, read_batches, stacked
from ...index.tables.sources import Upload
from ...index.tables.writing import as_csv
from ...retriever.recoverer import Recoverer
from . import schemas
from .guard import MAX_BODY

_MAX_UNPACKED = 8 * MAX_BODY
_NAME = "The table"


def table_report(body: bytes, recoverer: Recoverer) -> schemas.TableReport:
    frame = _bounded_table(Upload(_NAME, body))
    frame = named(frame, {}, _NAME, [ORIGINAL, REWRITTEN], [ID])
    found = retriever.discover(frame, bank=recoverer)
    groups = found.assignments.select("group", group_prompt=PROMPT)
    csv = as_csv(retriever.recover(frame, bank=recoverer).hstack(groups))
    return schemas.TableReport(
        rows=len(frame), groups=found.groups, unexplained=found.unexplained, csv=csv
    )


def _bounded_table(file: Upload) -> pl.DataFrame:
    batches, rows = [], 0
    with closing(read_batches(file, {}, _MAX_UNPACKED)) as reader:
        for batch in reader:
            batches.append(batch)
            if (rows := rows + len(batch)) > schemas.MAX_TABLE_ROWS:
                raise InputError(
                    f"The table has over {schemas.MAX_TABLE_ROWS:,} rows. Use the command line."
                )
    return stacked(batches)
