"""`compare`: were two sets of pairs made by different instructions?"""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import polars as pl

from ...index.columns import ORIGINAL, TEXTS
from ...index.counting import counted
from ...index.devices import Device
from ...index.errors import InputError, refuse_ignored
from ...index.files import StrPath
from ...index.progress import task
from ..options import Options
from ..pipeline import embedding_once
from ..recoverer import Banks, Recoverer
from ..tables import Reading, Source
from ..tables.stacking import as_text, series_of
from .audit import audit_rows
from .contrast import SIGNIFICANT, Contrast
from .findings import Comparison
from .pair_table import by_value, read_pair_table, require_rows, with_text_ids
from .report import check_report, table_name, write_report
from .survey import Survey

_BY = "#by"
_FEWEST = 5  # with fewer usable pairs in a set, no difference could be significant
_MOST_TESTED = 1_000  # the most pairs of each set that are tested
_LISTED = 8  # the most values that an error message lists


def compare(
    first: Source,
    second: Source | None = None,
    *,
    by: str | None = None,
    values: Sequence[str] = (),
    bank: Banks | Recoverer = None,
    report: StrPath | None = None,
    device: Device = "auto",
    **reading: Unpack[Reading],
) -> Comparison:
    """Compare two tables of pairs or, with `by`, two sets of one table's rows.

    Args:
        first, second: The tables. With `by`, give only the first.
        by: The column that tells the two sets apart.
        values: The two values of that column to compare, if it has more.
        bank: The bank that the instructions come from. None is the starter bank.
        report: Where to write a web page of the result.
        device: "cpu", "cuda" or "auto".
        reading: The columns to read, and a file's encoding.
    """
    if (second is None) == (by is None):
        raise InputError(
            "Give either two tables, or one table with --by COLUMN and perhaps --values A,B."
        )
    refuse_ignored("with --by", by is not None, values=values)
    sources = [first] if second is None else [first, second]
    tables = []
    for source in sources:
        check_report(report, source)
        tables.append(read_pair_table(source, reading, {_BY: by}))
        require_rows(tables[-1], source, "compare")
    names = list(map(table_name, sources))
    if by is not None:
        sets = two_values(
            by_value(tables[0], _BY), by, as_text(series_of(by, list(values))).to_list()
        )
    else:
        is_clear = names[0] != names[1] and "a table" not in names
        sets = dict(zip(names if is_clear else ["A", "B"], tables, strict=True))
    seconds = sum(map(len, sets.values())) * Options().pair_seconds
    found = compare_sets(sets, Recoverer.for_job(bank, device, seconds))
    if report is not None:
        write_report(report, " and ".join(found.names) + ", compared", found)
    return found


def two_values(
    sets: dict[str, pl.DataFrame], by: str, values: list[str]
) -> dict[str, pl.DataFrame]:
    """The two sets that `values` names or, with no `values`, the two whose value is not empty."""
    listed = ", ".join(f"{value[:40]!r}" for value in list(sets)[:_LISTED])
    listed += ", …" * (len(sets) > _LISTED)
    values = values or [value for value in sets if value]
    if len(set(values)) != 2 or not set(values) <= sets.keys():
        raise InputError(f"{by!r} has the values {listed}. Name two of them with --values.")
    return {value: sets[value] for value in values}


@embedding_once()
def compare_sets(sets: dict[str, pl.DataFrame], recoverer: Recoverer) -> Comparison:
    """Compare two tables, keyed by their names. Each has an id and the two texts."""
    names, tables = list(sets), list(map(with_text_ids, sets.values()))
    # Rows are picked by a hash of the original, so that a shared original is picked in both sets.
    picked = [t.sort(pl.col(ORIGINAL).hash(), *TEXTS).head(_MOST_TESTED) for t in tables]
    texts = pl.concat(picked).select(TEXTS)
    survey = Survey.take(texts.iter_rows(), len(texts), recoverer)
    is_second = survey.usable >= len(picked[0])
    rows = [survey.distinct(survey.usable[side]) for side in (~is_second, is_second)]
    for name, own in zip(names, rows, strict=True):
        if len(own) < _FEWEST:
            raise InputError(
                f"The set {name!r:.50} has {counted(len(own), 'usable pair')}, copies aside. "
                f"Give at least {_FEWEST} on each side."
            )
    contrast = Contrast.measure(survey, texts, np.concatenate(rows))
    sides = np.split(np.arange(len(contrast.values)), [len(rows[0])])
    first, second = (survey.originals[own] for own in rows)
    _, ours, theirs = np.intersect1d(first, second, return_indices=True)
    twins, slack = np.column_stack([sides[0][ours], sides[1][theirs]]), contrast.topic_slack(*sides)
    p_value, differences = contrast.compare(sides, names, twins, slack)
    with task("Auditing", sum(map(len, tables))) as advance:
        audits = [audit_rows(table, recoverer, advance)[0] for table in tables]
    return Comparison(
        differ=p_value < SIGNIFICANT,
        p_value=p_value,
        names=names,
        instructions=[audit.instruction for audit in audits],
        audits=audits,
        differences=differences,
        paired=len(twins),
        other_topics=slack > 0.5,
    )
