"""Turn a user's table into the pipeline's groups, and their results into the table of answers."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import polars as pl

from ...index.columns import ID, ORIGINAL, PROMPT, REWRITTEN
from ...rerank.readable.wording import FOREIGN
from ..groups import Group
from ..options import Options
from ..results import Recovery, answer_columns
from ..tables import Reading, Source, identified, named_batches, stacked
from ..tables.names import NUMBER, column_list
from ..tables.stacking import as_text

HINT, _GROUP, _PROBLEM, _KEEP = "#hint", "#group", "#problem", "#keep "


def questions(
    pairs: Source,
    reading: Reading,
    size: int,
    group_by: str | None,
    hint: str | None,
    keep_columns: Sequence[str],
) -> Iterator[pl.DataFrame]:
    """Yield the input in one or more pieces of about `size` rows, with only the columns needed."""
    keep = column_list(keep_columns)
    own_id = reading.get("id_column") or ID
    extras = {HINT: hint, _GROUP: group_by} | {
        _KEEP + name: name for name in keep if name != own_id
    }
    extras = {key: name for key, name in extras.items() if name}

    def numbered() -> Iterator[pl.DataFrame]:
        for batch in named_batches(pairs, reading, [ORIGINAL, REWRITTEN], extras):
            names = [name for name in (ID, ORIGINAL, REWRITTEN, *extras, NUMBER) if name in batch]
            yield batch[names]

    if group_by:
        yield from _by_group(stacked(list(numbered())), size)
        return
    for batch in numbered():
        yield from batch.iter_slices(size) if len(batch) else [batch]


def _by_group(table: pl.DataFrame, size: int) -> list[pl.DataFrame]:
    """Split a table into pieces of about `size` rows, keeping each group whole.

    A group's rows may lie anywhere, so the whole table is held in memory.
    """
    keys, row = as_text(table[_GROUP]).fill_null(""), pl.col(NUMBER)
    first = pl.when(keys == "").then(row).otherwise(row.min().over(_GROUP))
    table = table.with_columns(keys).with_columns(first.alias(_GROUP)).sort(_GROUP, NUMBER)
    piece = pl.int_range(len(table)).alias("#piece")
    table = table.with_columns(piece).with_columns(pl.col("#piece").min().over(_GROUP) // size)
    return table.partition_by("#piece", include_key=False) or [table.drop("#piece")]


def groups(piece: pl.DataFrame) -> list[Group]:
    texts = piece.select(ORIGINAL, REWRITTEN).rows()
    hints = as_text(piece[HINT]).to_list() if HINT in piece else [None] * len(piece)
    found, start = [], 0
    for size in piece[_GROUP if _GROUP in piece else NUMBER].unique_counts():
        rows = slice(start, start := start + size)
        found.append(Group(texts[rows], min(filter(None, hints[rows]), default=None)))
    return found


def carried(piece: pl.DataFrame) -> pl.DataFrame:
    """The user's own columns that the output repeats."""
    return piece.select(pl.col(f"^({ID}|{_KEEP}.*)$"))


def for_each_row(result: Recovery, size: int) -> list[Recovery]:
    """A group's result, once for each of its `size` rows. A left-out row's note says why."""
    shared = replace(result, note=result.note.partition("left out of the group")[0].rstrip("; "))
    notes = {at: f"left out of its group: {why}" for at, why in result.left_out.items()}
    return [replace(shared, note=notes[at]) if at in notes else shared for at in range(size)]


def answered(piece: pl.DataFrame, results: list[Recovery], options: Options) -> pl.DataFrame:
    frame = answer_columns(results, options.mode, options.top, options.expected_score)
    for values in carried(piece):
        name = values.name.removeprefix(_KEEP)
        clashes = name in frame or (name == ID and values.name != ID)
        frame = frame.hstack([values.alias(f"input_{name}" if clashes else name)])
    problems = pl.Series(_PROBLEM, [result.problem or None for result in results], pl.String)
    return identified(frame.hstack([problems, piece[NUMBER]])).hstack([piece[NUMBER]])


def finished(
    pieces: Iterable[pl.DataFrame], grouped: bool, problems: Counter[str]
) -> Iterator[pl.DataFrame]:
    """Yield the answers in the input's order, without the internal columns.

    Each row whose pair shows nothing of its prompt is counted in `problems`, by reason.
    """
    for piece in [pl.concat(pieces).sort(NUMBER)] if grouped else pieces:
        problems.update(piece[_PROBLEM].drop_nulls())
        yield piece.select(ID, pl.exclude(ID, NUMBER, _PROBLEM))


def labelled(answers: pl.DataFrame, labels: pl.DataFrame | None) -> pl.DataFrame:
    """Add the bank's own columns to each answer. A row that got no real answer gets nulls."""
    if labels is None:
        return answers
    note, values = pl.col("note"), pl.exclude(PROMPT)
    is_real = (pl.col("confidence") > 0) & ~note.str.contains(FOREIGN, literal=True)
    keys = answers.select(pl.when(is_real).then(PROMPT))
    found = keys.join(labels, PROMPT, how="left", maintain_order="left").select(values)
    return answers.hstack(found.rename(lambda name: f"bank_{name}" if name in answers else name))
