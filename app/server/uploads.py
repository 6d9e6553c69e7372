"""A table that was uploaded: its answers, and the prompts that made it."""

import tempfile
from contextlib import closing
from pathlib import Path

import polars as pl

from ... import retriever
from ...index.errors import InputError
from ...index.tables import PROMPT, read_batches, stacked, write_table
from ...retriever.recoverer import Recoverer
from . import schemas
from .guard import MAX_BODY

_MAX_UNPACKED = 8 * MAX_BODY


def table_report(body: bytes, recoverer: Recoverer) -> schemas.TableReport:
    with tempfile.TemporaryDirectory(prefix="unprompt-") as scratch:
        file, answers = Path(scratch, "The table"), Path(scratch, "answers.csv")
        file.write_bytes(body)
        try:
            frame = _bounded_table(file)
            found = retriever.discover(frame, bank=recoverer)
        except InputError as error:
            message = str(error).replace(str(file), file.name).replace("The frame", file.name)
            raise InputError(message) from error
        groups = found.assignments.select("group", group_prompt=PROMPT)
        write_table(retriever.recover(frame, bank=recoverer).hstack(groups), answers)
        csv = answers.read_bytes().decode()
    return schemas.TableReport(
        rows=len(frame), groups=found.groups, unexplained=found.unexplained, csv=csv
    )


def _bounded_table(file: Path) -> pl.DataFrame:
    batches, rows = [], 0
    with closing(read_batches(file, {}, _MAX_UNPACKED)) as reader:
        for batch in reader:
            batches.append(batch)
            if (rows := rows + len(batch)) > schemas.MAX_TABLE_ROWS:
                raise InputError(
                    f"The table has over {schemas.MAX_TABLE_ROWS:,} rows. Use the command line."
                )
    return stacked(batches)
