"""`audit`: which one instruction made these pairs?"""

from itertools import combinations
from typing import Any, Unpack, overload

import numpy as np
import polars as pl

from ..index.errors import InputError
from ..index.files import StrPath
from ..index.models.devices import Device
from ..index.progress import Advance, task
from ..index.tables import (
    ID,
    ORIGINAL,
    REWRITTEN,
    Reading,
    Source,
    identified,
    label,
    named_batches,
    stacked,
)
from ..index.tables.names import NUMBER
from ..index.tables.stacking import as_text
from .clustering import Profiles
from .findings import Audit, Part, tally
from .groups import Group
from .options import Options
from .recoverer import Banks, Recoverer
from .report import audit_section, check_report, table_name, write_report
from .results import Recovery

_GROUP = "#group"
_MIXED_MISFITS = 1 / 3
_IF_MIXED = 0.4  # the most confidence: one instruction is then right for only some of the pairs
_MIXED_ROWS = 600  # that are clustered, to see whether they hold several instructions


@overload
def audit(pairs: Source, *, group_by: None = None, **options: Any) -> Audit: ...
@overload
def audit(pairs: Source, *, group_by: str, **options: Any) -> dict[str, Audit]: ...
def audit(  # pyright: ignore[reportInconsistentOverload]
    pairs: Source,
    *,
    group_by: str | None = None,
    bank: Banks | Recoverer = None,
    report: StrPath | None = None,
    device: Device = "auto",
    **reading: Unpack[Reading],
) -> Audit | dict[str, Audit]:
    """One audit or, with `group_by`, one for each value of that column."""
    check_report(report, pairs)
    extras = {_GROUP: group_by} if group_by else {}
    frames = named_batches(pairs, reading, [ORIGINAL, REWRITTEN], extras)
    wanted = (ID, NUMBER, ORIGINAL, REWRITTEN, _GROUP)
    table = identified(stacked([frame[[c for c in wanted if c in frame]] for frame in frames]))
    if table.is_empty():
        raise InputError(f"{label(pairs)} has no rows. Give the pairs to audit.")
    keys = as_text(table[_GROUP]).fill_null("") if group_by else pl.lit("").alias(_GROUP)
    table = table.with_columns(as_text(table[ID]), keys, pl.col(ORIGINAL, REWRITTEN).fill_null(""))
    recoverer = Recoverer.for_job(bank, device, len(table) * Options().pair_seconds)
    with task("Auditing", len(table)) as advance:
        audits = {
            rows[_GROUP][0]: audit_rows(rows.select(ID, ORIGINAL, REWRITTEN), recoverer, advance)[0]
            for rows in table.partition_by(_GROUP, maintain_order=True)
        }
    if report is not None:
        title = f"An audit of {table_name(pairs)}"
        write_report(report, title, [audit_section(key, found) for key, found in audits.items()])
    return audits if group_by else audits[""]


def audit_rows(
    rows: pl.DataFrame, recoverer: Recoverer, advance: Advance
) -> tuple[Audit, Recovery]:
    """Of an id and two texts each. The group's answer comes with it, for its alternatives."""
    group = Group(rows.select(ORIGINAL, REWRITTEN).iter_rows())
    [answer] = recoverer.pipeline.run([group], Options())
    if not group.kept:
        left_out = {rows[ID][position]: why for position, why in group.left_out.items()}
        return Audit("", 0.0, 0, [], [], left_out, False, []), answer
    instruction = recoverer.pipeline.instruction(group)
    found = tally(group, rows, recoverer, advance)
    usable = found.pairs
    some = rows.sort(pl.col(REWRITTEN).hash()).head(_MIXED_ROWS)
    profiles = Profiles.of(some.select(ORIGINAL, REWRITTEN).iter_rows(), len(some), recoverer)
    shown = np.flatnonzero([not note for note in profiles.notes])
    is_mixed = (
        len(found.misfits) > _MIXED_MISFITS * usable
        or _never_meet(found.parts, usable)
        or (len(shown) and profiles.count(shown) > 1)
    )
    most = _IF_MIXED if is_mixed else 1
    return Audit(
        instruction=str(instruction),
        confidence=round(min(instruction.confidence, most), 3),
        pairs=usable,
        parts=found.parts,
        misfits=found.misfits,
        left_out=found.left_out,
        mixed=bool(is_mixed),
        length_ratios=found.length_ratios,
    ), answer.at_most(most)


def _never_meet(parts: list[Part], pairs: int) -> bool:
    """Whether two parts that every pair could show are shown by wholly different pairs."""
    shown = [
        set(part.ids) for part in parts if part.of == pairs and len(part.ids) == part.shown > 1
    ]
    return any(first.isdisjoint(second) for first, second in combinations(shown, 2))
