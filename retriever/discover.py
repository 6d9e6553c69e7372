"""`discover`: which few prompts made a data set?"""

from typing import Unpack

import numpy as np
import polars as pl

from ..index.errors import refuse_ignored, require_range
from ..index.files import StrPath
from ..index.intents.table import FAMILIES, INTENTS
from ..index.models.devices import Device
from ..index.progress import log, task
from ..index.tables import (
    ID,
    ORIGINAL,
    PROMPT,
    REWRITTEN,
    Reading,
    Source,
    check_output,
    read_named,
    write_table,
)
from ..index.tables.stacking import as_text
from ..index.vectors.arithmetic import top
from ..index.vectors.clusters import UNEXPLAINED
from ..rerank.foreign import DEFAULT_FALSE_ALARMS
from ..rerank.readable.wording import FOREIGN
from .clustering import Profiles
from .findings import Discovery, PromptGroup, tally
from .groups import SAMPLE, Group
from .options import BATCH, Options
from .recoverer import Banks, Recoverer
from .report import check_report, discovery_sections, table_name, write_report

_EXAMPLES, _ALTERNATIVES, _MOST_GROUPS = 3, 3, 50
_MIXED_MISFITS = 1 / 3


def discover(
    pairs: Source,
    out: StrPath | None = None,
    *,
    bank: Banks | Recoverer = None,
    groups: int | None = None,
    max_groups: int = _MOST_GROUPS,
    report: StrPath | None = None,
    seed: int = 0,
    device: Device = "auto",
    **reading: Unpack[Reading],
) -> Discovery:
    """Group the rows by how they changed, and audit each group. `groups` fixes their number."""
    require_range("--groups", 1 if groups is None else groups, 1, 1000)
    require_range("--max-groups", max_groups, 1, 100)
    require_range("--seed", seed, 0, 2**32 - 1)
    refuse_ignored("without --groups", groups is None, max_groups=max_groups != _MOST_GROUPS)
    check_output(out, pairs)
    check_report(report, pairs)
    table = read_named(pairs, reading, [ORIGINAL, REWRITTEN])
    table = table.select(ID, pl.col(ORIGINAL, REWRITTEN).fill_null(""))
    recoverer = Recoverer.for_job(bank, device, len(table) * Options().pair_seconds)
    profiles = Profiles.of(table.drop(ID).iter_rows(), len(table), recoverer)

    usable = np.flatnonzero([not note for note in profiles.notes])
    labels, sureness, known = np.full(len(table), UNEXPLAINED), np.zeros(len(table)), []
    if groups is None and not recoverer.pipeline.wording.open:
        known, labels[usable], sureness[usable] = _by_bank(table[usable], recoverer)
    if len(rest := usable[labels[usable] == UNEXPLAINED]) > _false_alarms(known, len(usable)):
        with task("Clustering"):
            cluster = profiles.cluster if groups else profiles.discover
            found, sureness[rest] = cluster(rest, groups or max_groups, seed)
        labels[rest] = np.where(found == UNEXPLAINED, found, found + len(known))

    names = [name for name in np.unique(labels).tolist() if name != UNEXPLAINED]
    if groups and len(names) < groups:
        log.info("The rows differ enough for only %d of the %d groups.", len(names), groups)
    members = [profiles.ordered(np.flatnonzero(labels == name)) for name in names]
    prompts = [known[name] if name < len(known) else "" for name in names]
    described = _describe(table, members, prompts, sureness, profiles, recoverer)
    order = sorted(range(len(members)), key=lambda at: (-len(members[at]), described[at].prompt))
    discovery = _discovery(
        table, [(described[at], members[at]) for at in order], sureness, profiles
    )
    if out is not None:
        write_table(discovery.assignments, out, reading)
    if report is not None:
        write_report(
            report, f"The prompts behind {table_name(pairs)}", discovery_sections(discovery)
        )
    return discovery


def _by_bank(rows: pl.DataFrame, recoverer: Recoverer) -> tuple[list[str], list[int], list[float]]:
    """A closed bank's prompts, and for each row its number among them and its confidence."""
    numbers: dict[str, int] = {}
    labels, confidences = [], []
    with task("Recovering prompts", len(rows)) as advance:
        for piece in rows.drop(ID).iter_slices(BATCH):
            for result in recoverer.recover_many(piece.rows(), top=1):
                is_known = FOREIGN not in result.note
                labels.append(
                    numbers.setdefault(result.prompt, len(numbers)) if is_known else UNEXPLAINED
                )
                confidences.append(result.confidence)
            advance(len(piece))
    return list(numbers), labels, confidences


def _false_alarms(known: list[str], rows: int) -> float:
    """As many rows as this, a bank may disown by chance. They make no group of their own."""
    return 2 * DEFAULT_FALSE_ALARMS * rows + 2 if known else 0


def _describe(
    table: pl.DataFrame,
    members: list[np.ndarray],
    prompts: list[str],
    sureness: np.ndarray,
    profiles: Profiles,
    recoverer: Recoverer,
) -> list[PromptGroup]:
    """A group whose prompt is not given is named by its audit."""
    samples = [table[rows[:SAMPLE]] for rows in members]
    groups = [Group(sample.drop(ID).iter_rows()) for sample in samples]
    with task("Naming the groups"):
        results = recoverer.pipeline.run(groups, Options(top=1 + _ALTERNATIVES))
    intents = np.array([np.mean([seen.intents for seen in g.observed], axis=0) for g in groups])
    described = []
    for at, (rows, sample, group) in enumerate(zip(members, samples, groups, strict=True)):
        others = np.delete(intents, at, axis=0).max(axis=0, initial=0)
        instruction = recoverer.pipeline.instruction(group)
        found = tally(group, _with_text_ids(sample), recoverer, lambda _: None)
        points = profiles.points[rows[:SAMPLE]].astype(np.float32)
        typical = top(-np.linalg.norm(points - points.mean(axis=0), axis=1), _EXAMPLES)
        prompt, belonging = prompts[at] or str(instruction), float(sureness[rows].mean())
        is_mixed = len(found.misfits) > _MIXED_MISFITS * len(sample) or belonging < 0.7
        described.append(
            PromptGroup(
                prompt=prompt,
                confidence=round(belonging * (1 if prompts[at] else instruction.confidence), 3),
                rows=len(rows),
                share=len(rows) / len(table),
                examples=_with_text_ids(sample[typical]).rows(),
                parts=found.parts,
                alternatives=[c.prompt for c in results[at].candidates if c.prompt != prompt][
                    :_ALTERNATIVES
                ],
                apart=_apart(intents[at], others) if len(groups) > 1 else "",
                mixed=(is_mixed and len(rows) > 3) or profiles.count(rows) > 1,
                length_ratios=found.length_ratios,
                words_kept=round(float(np.median([s.edits.kept for s in group.observed])), 2),
            )
        )
    return described


def _with_text_ids(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(as_text(rows[ID]))


def _apart(own: np.ndarray, others: np.ndarray) -> str:
    family = FAMILIES[(own - others)[FAMILIES].argmax()]
    if own[family] < max(1.3 * others[family], 0.1):
        return ""
    return f"{INTENTS[family].name}: {own[family]:.0%} here, at most {others[family]:.0%} elsewhere"


def _discovery(
    table: pl.DataFrame,
    groups: list[tuple[PromptGroup, np.ndarray]],
    sureness: np.ndarray,
    profiles: Profiles,
) -> Discovery:
    numbers, confidences = np.zeros(len(table), np.int64), np.zeros(len(table))
    for number, (group, rows) in enumerate(groups, 1):
        numbers[rows] = number
        confidences[rows] = sureness[rows] * group.confidence / sureness[rows].mean()
    notes = [
        note or "unexplained" * (not k) for note, k in zip(profiles.notes, numbers, strict=True)
    ]
    assignments = table.select(ID).with_columns(
        pl.Series("group", numbers).replace(0, None),
        pl.Series(PROMPT, [None, *(group.prompt for group, _ in groups)], pl.String)[numbers],
        pl.Series("note", notes, pl.String),
        pl.Series("confidence", confidences.clip(0, 0.99).round(3)),
    )
    return Discovery([group for group, _ in groups], int((numbers == 0).sum()), assignments)
