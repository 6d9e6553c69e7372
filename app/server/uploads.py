"""A table that was uploaded: its answers, the prompts that made it, and comparisons within it."""

from contextlib import closing
from typing import NamedTuple

import polars as pl

from ...index.batches import batches
from ...index.columns import ID, ORIGINAL, REWRITTEN, TEXTS
from ...index.errors import InputError
from ...index.progress import check_stop, task
from ...retriever import discover
from ...retriever.audits.report import sections
from ...retriever.markup import report_page
from ...retriever.options import BATCH, Options
from ...retriever.pipeline import embedding_once
from ...retriever.recoverer import Recoverer
from ...retriever.results import answer_columns
from ...retriever.tables import Reading, column, identified, read_batches, stacked
from ...retriever.tables.columns import Columns
from ...retriever.tables.fields import text_fields
from ...retriever.tables.names import NUMBER, OPTIONS, chosen, recognized
from ...retriever.tables.sheets import SheetError, sheet_titles
from ...retriever.tables.sources import Upload
from ...retriever.tables.stacking import as_text
from ...retriever.tables.writing import as_csv
from . import schemas
from .answers import comparison_report, recoveries
from .failures import TableError
from .guard import MAX_BODY

_MAX_UNPACKED = 8 * MAX_BODY
_MOST_VALUES = 50  # the most values of a column that are offered for a comparison
_LONGEST_NAME = 3  # words; a first row that has a longer cell is taken for data


class _Table(NamedTuple):
    whole: pl.DataFrame  # the table under its own column names
    pairs: pl.DataFrame  # the id and the two texts
    columns: Columns
    offered: dict  # what the client can choose from, and whether the first row was a header


@embedding_once()
def table_report(
    body: bytes, choices: schemas.TableChoices, recoverer: Recoverer
) -> schemas.TableReport:
    _, table, columns, offered = _read(body, choices)
    found = discover(table, bank=recoverer, groups=choices.groups)
    results = recoveries(table.drop(ID).rows(), Options(top=1), recoverer)
    own = pl.concat(answer_columns(some, "readable", 1) for some in batches(results, BATCH))
    group = found.assignments["group"]
    members = table.select(as_text(table[ID]), group, original=ORIGINAL, rewritten=REWRITTEN)
    used = {role: f.name for role, f in columns.fields.items()}
    if columns.chat:
        used |= dict.fromkeys(columns.chat_roles, f"the turns of {columns.chat.turns.column}")
    return schemas.TableReport(
        **offered,
        rows=len(table),
        groups=found.groups,
        unexplained=found.unexplained,
        note=found.note,
        used={f"{OPTIONS[role]}_column": name for role, name in used.items()},
        members=[schemas.Member(**row) for row in members.to_dicts()] if choices.members else [],
        csv=as_csv(table.select(ID).hstack([*own, group])),
        groups_csv=as_csv(found.assignments),
        report=report_page(f"The prompts behind {choices.name}", sections(found)),
    )


def table_comparison(
    body: bytes, choices: schemas.TableSets, recoverer: Recoverer
) -> schemas.ComparisonReport:
    table = _read(body, choices)
    keys = as_text(column(table.whole, choices.by, choices.name)).replace("", None)
    counts = keys.drop_nulls().rename("value").value_counts()
    values = counts.sort("count", "value", descending=[True, False])["value"][:_MOST_VALUES]
    others = (value for value in values if value not in (choices.first, choices.second))
    two = [value or next(others, None) for value in (choices.first, choices.second)]
    try:
        if len(values) < 2:
            raise InputError(f"{choices.by!r} has fewer than two values. Choose another column.")
        if two[0] == two[1] or not all(value in keys for value in two):
            raise InputError(f"Choose two different values that {choices.by!r} has.")
        sets = {str(value): table.pairs.filter(keys == value) for value in two}
        return comparison_report(sets, values.to_list(), recoverer)
    except InputError as error:
        raise TableError(str(error), values=values.to_list()) from error


def _read(body: bytes, choices: schemas.TableReading) -> _Table:
    reading = Reading(**choices.model_dump(include=set(Reading.__annotations__)))
    reading["no_header"], file = choices.header is False, Upload(choices.name, body)
    with task("Reading the table"):
        whole = _bounded_table(file, reading)
        if choices.header is None and _starts_with_data(whole.drop(NUMBER), reading):
            reading["no_header"] = True
            whole = _bounded_table(file, reading)
    numbers = whole.drop_in_place(NUMBER)
    fields = (text_fields(cells) if cells.dtype.is_nested() else [cells.name] for cells in whole)
    offered = {
        "columns": [name for names in fields for name in names],
        "sheets": sheet_titles(body),
        "header": not reading.get("no_header"),
    }
    try:
        columns = Columns.find(whole, reading, choices.name, TEXTS, [ID])
    except InputError as error:
        raise TableError(str(error), **offered) from error
    pairs = identified(columns.rename(whole).with_columns(numbers))
    if pairs.is_empty():
        raise TableError(f"{choices.name} has no rows. Give a table of pairs.", **offered)
    return _Table(whole, pairs.select(ID, pl.col(TEXTS).fill_null("")), columns, offered)


def _starts_with_data(frame: pl.DataFrame, reading: Reading) -> bool:
    """Whether what was read as the header is a row like the others.

    A header names a known or chosen column, or is unlike the cells below it. Failing that, a first
    row with a sentence in it is data.
    """
    names = frame.columns
    if any(chosen(role, reading) in names for role in TEXTS) or len(recognized(names, {})) > 1:
        return False
    for cells in frame.head(100):
        below = as_text(cells).drop_nulls()
        are_figures = len(below) and below.str.head(1).is_in(list("0123456789")).all()
        only_it_asks = cells.name.endswith("?") and not below.str.ends_with("?").any()
        if (are_figures and not cells.name[:1].isdigit()) or (only_it_asks and len(below) > 4):
            return False
    return any(
        len(name.split()) > _LONGEST_NAME or name.endswith((".", "!", "。")) for name in names
    )


def _bounded_table(file: Upload, reading: Reading) -> pl.DataFrame:
    frames, rows = [], 0
    try:
        with closing(read_batches(file, reading, _MAX_UNPACKED, numbered=True)) as reader:
            for batch in reader:
                check_stop()
                frames.append(batch)
                if (rows := rows + len(batch)) > schemas.MAX_TABLE_ROWS:
                    most = f"{schemas.MAX_TABLE_ROWS:,}"
                    raise InputError(f"The table has over {most} rows. Split it.")
    except SheetError as error:
        raise TableError(str(error), sheets=error.sheets) from error
    return stacked(frames, reading.get("id_column"))
