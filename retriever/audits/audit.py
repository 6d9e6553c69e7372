"""`audit`: which one instruction made these pairs, and when did it change?"""

from itertools import combinations, pairwise
from typing import Any, Unpack, overload

import numpy as np
import polars as pl

from ...index.columns import ID, REWRITTEN, TEXTS
from ...index.devices import Device
from ...index.errors import InputError
from ...index.files import StrPath
from ...index.progress import Advance, task
from ...rerank.degree import Change
from ..groups import Group
from ..options import Options
from ..pipeline import embedding_once
from ..recoverer import Banks, Recoverer
from ..results import Recovery
from ..tables import Reading, Source
from ..tables.stacking import as_text
from .clustering import Clustering
from .contrast import Contrast
from .findings import Audit, Part, Period, Timeline
from .ordering import ordered
from .pair_table import by_value, read_pair_table, require_rows, with_text_ids
from .periods import FEWEST_ROWS, change_points
from .report import check_report, table_name, write_report
from .survey import Survey
from .tally import measure_degree, tally

# If over this share of the pairs fail most of the parts, the pairs look like several instructions.
MIXED_MISFITS = 1 / 3
_KEY = "#key"
# This caps the confidence for mixed pairs, since one instruction is right for only some of them.
_IF_MIXED = 0.4
_MIXED_ROWS = 600  # the most rows that are clustered, to see if they hold several instructions
_CURVE_POINTS = 200


@overload
def audit(pairs: Source, *, group_by: None = None, over: None = None, **options: Any) -> Audit: ...
@overload
def audit(pairs: Source, *, group_by: str, **options: Any) -> dict[str, Audit]: ...
@overload
def audit(pairs: Source, *, over: str, **options: Any) -> Timeline: ...
def audit(  # pyright: ignore[reportInconsistentOverload]
    pairs: Source,
    *,
    group_by: str | None = None,
    over: str | None = None,
    bank: Banks | Recoverer = None,
    report: StrPath | None = None,
    device: Device = "auto",
    **reading: Unpack[Reading],
) -> Audit | dict[str, Audit] | Timeline:
    """Tell which one instruction made all of these pairs.

    Args:
        pairs: A table of originals and rewrites.
        group_by: A column. Each of its values then gets an audit of its own.
        over: A column of dates or numbers. The rows are put in its order and cut where the
            instruction changed, and each period gets an audit.
        bank: The bank that the main request comes from. None is the starter bank.
        report: Where to write a web page of the result.
        device: "cpu", "cuda" or "auto".
        reading: The columns to read, and a file's encoding.
    """
    if group_by and over:
        raise InputError("Give --group-by or --over, not both.")
    check_report(report, pairs)
    table = read_pair_table(pairs, reading, {_KEY: group_by or over})
    require_rows(table, pairs, "audit")
    table = ordered(table, _KEY, over) if over else table
    recoverer = Recoverer.for_job(bank, device, len(table) * Options().pair_seconds)
    if over:
        found = _timeline(table, recoverer)
    else:
        sets = by_value(table, _KEY) if group_by else {"": table}
        with task("Auditing", len(table)) as advance:
            audits = {key: audit_rows(rows, recoverer, advance)[0] for key, rows in sets.items()}
        found = audits if group_by else audits[""]
    if report is not None:
        write_report(report, f"An audit of {table_name(pairs)}", found)
    return found


@embedding_once()
def audit_rows(
    rows: pl.DataFrame, recoverer: Recoverer, advance: Advance
) -> tuple[Audit, Recovery]:
    """Audit a table of ids and pairs.

    Returns the audit, and the same instruction as a `Recovery`, which has alternatives too.
    """
    rows = with_text_ids(rows)
    group = Group(rows.select(TEXTS).iter_rows())
    [answer] = recoverer.pipeline.run([group], Options())
    if not group.kept:
        left_out = {rows[ID][position]: why for position, why in group.left_out.items()}
        return Audit("", "", 0.0, 0, [], [], None, [], left_out, False, []), answer
    instruction = recoverer.pipeline.instruction(group)
    found = tally(group, rows, recoverer, advance)
    some = rows.sort(pl.col(REWRITTEN).hash()).head(_MIXED_ROWS)
    survey = Survey.take(some.select(TEXTS).iter_rows(), len(some), recoverer)
    is_mixed = (
        len(found.misfits) > MIXED_MISFITS * found.pairs
        or _never_meet(found.parts + found.also_observed, found.pairs)
        or Clustering(survey).is_mixed(survey.usable)
    )
    confidence = round(min(instruction.confidence, _IF_MIXED if is_mixed else 1), 2)
    return Audit(
        prompt=str(instruction),
        instruction=str(instruction),
        confidence=confidence,
        pairs=found.pairs,
        parts=found.parts,
        also_observed=found.also_observed,
        degree=measure_degree(group.observed, recoverer),
        misfits=found.misfits,
        left_out=found.left_out,
        mixed=bool(is_mixed),
        length_ratios=found.length_ratios,
    ), answer.led_by(str(instruction), confidence)


def _never_meet(parts: list[Part], pairs: int) -> bool:
    """Whether two parts that every pair could show are shown by wholly different pairs."""
    shown = [
        set(part.ids) for part in parts if part.of == pairs and len(part.ids) == part.shown > 1
    ]
    return any(first.isdisjoint(second) for first, second in combinations(shown, 2))


@embedding_once()
def _timeline(table: pl.DataFrame, recoverer: Recoverer) -> Timeline:
    """Cut ordered rows into periods where the instruction changed, and audit each period.

    A row that shows nothing goes with the period that it lies in.
    """
    texts = table.select(TEXTS)
    survey = Survey.take(texts.iter_rows(), len(texts), recoverer)
    rows, points = survey.distinct(survey.usable), []
    if len(rows) >= 2 * FEWEST_ROWS:
        with task("Looking for changes"):
            points = change_points(Contrast.measure(survey, texts, rows))
    bounds = [0, *(int(rows[point.at]) for point in points), len(table)]
    ids, keys, periods = as_text(table[ID]), as_text(table[_KEY]), []
    with task("Auditing", len(table)) as advance:
        for (start, end), point in zip(pairwise(bounds), [None, *points], strict=True):
            period = Period(
                **vars(audit_rows(table[start:end], recoverer, advance)[0]),
                first_id=ids[start],
                last_id=ids[end - 1],
                start=keys[start],
                end=keys[end - 1],
                rows=end - start,
                p_value=point.p_value if point else None,
                differences=point.differences if point else [],
            )
            periods.append(period)
    return Timeline(periods, _curve(survey))


def _curve(survey: Survey) -> list[tuple[float, float]]:
    """The median share of wording changed and the length ratio, for each stretch of the rows.

    A row that shows nothing repeats the one before it, so that the curve lines up with the periods.
    """
    rows, usable = np.arange(len(survey.notes)), survey.usable
    if not len(usable):
        return []
    changes = survey.changes[usable[np.maximum(usable.searchsorted(rows, "right") - 1, 0)]]
    stretches = np.array_split(changes, min(len(rows), _CURVE_POINTS))
    medians = (Change(*np.median(stretch, axis=0).tolist()) for stretch in stretches)
    return [(round(m.wording, 3), round(float(np.exp(m.length)), 3)) for m in medians]
