"""A table that was uploaded: its answers, and the prompts that made it."""

from contextlib import closing

import polars as pl

from ... import retriever
from ...index.batches import batches
from ...index.errors import InputError
from ...index.progress import check_stop, task
from ...index.tables import ID, ORIGINAL, REWRITTEN, Reading, identified, read_batches, stacked
from ...index.tables.columns import Columns
from ...index.tables.fields import text_fields
from ...index.tables.names import NUMBER, OPTIONS
from ...index.tables.sources import Upload
from ...index.tables.stacking import as_text
from ...index.tables.writing import as_csv
from ...retriever.options import BATCH, Options
from ...retriever.recoverer import Recoverer
from ...retriever.report import discovery_sections, report_page
from ...retriever.results import answer_columns
from . import schemas
from .answers import recoveries
from .failures import ColumnError
from .guard import MAX_BODY

_MAX_UNPACKED = 8 * MAX_BODY


def table_report(
    body: bytes, choices: schemas.TableChoices, recoverer: Recoverer
) -> schemas.TableReport:
    reading = Reading(
        original_column=choices.original_column,
        rewritten_column=choices.rewritten_column,
        id_column=choices.id_column,
        encoding=choices.encoding,
    )
    with task("Reading the table"):
        whole = _bounded_table(Upload(choices.name, body), reading)
    numbers = whole.drop_in_place(NUMBER)
    names = [
        name
        for cells in whole
        for name in (text_fields(cells) if cells.dtype.is_nested() else [cells.name])
    ]
    try:
        columns = Columns.find(whole, reading, choices.name, [ORIGINAL, REWRITTEN], [ID])
    except InputError as error:
        raise ColumnError(str(error), names) from error
    table = identified(columns(whole).with_columns(numbers)).select(
        ID, pl.col(ORIGINAL, REWRITTEN).fill_null("")
    )
    if table.is_empty():
        raise InputError(f"{choices.name} has no rows. Give a table of pairs.")
    found = retriever.discover(table, bank=recoverer, groups=choices.groups)
    results = recoveries(table.drop(ID).rows(), Options(top=1), recoverer)
    own = pl.concat(answer_columns(some, "readable", 1) for some in batches(results, BATCH))
    group = found.assignments["group"]
    members = table.select(as_text(table[ID]), group, original=ORIGINAL, rewritten=REWRITTEN)
    used = {role: f.name for role, f in columns.fields.items()}
    if columns.chat:
        used |= dict.fromkeys(columns.chat_roles, f"the turns of {columns.chat.turns.column}")
    return schemas.TableReport(
        rows=len(table),
        groups=found.groups,
        unexplained=found.unexplained,
        columns=names,
        used={f"{OPTIONS[role]}_column": name for role, name in used.items()},
        members=[schemas.Member(**row) for row in members.to_dicts()] if choices.members else [],
        csv=as_csv(table.select(ID).hstack([*own, group])),
        groups_csv=as_csv(found.assignments),
        report=report_page(f"The prompts behind {choices.name}", discovery_sections(found)),
    )


def _bounded_table(file: Upload, reading: Reading) -> pl.DataFrame:
    frames, rows = [], 0
    with closing(read_batches(file, reading, _MAX_UNPACKED, numbered=True)) as reader:
        for batch in reader:
            check_stop()
            frames.append(batch)
            if (rows := rows + len(batch)) > schemas.MAX_TABLE_ROWS:
                raise InputError(
                    f"The table has over {schemas.MAX_TABLE_ROWS:,} rows. "
                    "Split it, or run `unprompt discover`."
                )
    return stacked(frames, reading.get("id_column"))
