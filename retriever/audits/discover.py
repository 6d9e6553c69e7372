"""`discover`: which few prompts made a data set?"""

from collections import Counter
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Unpack

import numpy as np
import polars as pl

from ...index.columns import ID, PROMPT, TEXTS
from ...index.devices import Device
from ...index.errors import InputError, refuse_ignored, require_range
from ...index.files import StrPath, digest
from ...index.intents.table import FAMILIES, INTENTS
from ...index.progress import log, task
from ...index.vectors.arithmetic import top
from ...index.vectors.clusters import UNEXPLAINED
from ...rerank.foreign import DEFAULT_FALSE_ALARMS
from ...rerank.readable.wording import FOREIGN
from ..groups import SAMPLE, Group
from ..options import BATCH, Options
from ..pipeline import embedding_once
from ..recoverer import Banks, Recoverer
from ..tables import Reading, Source, check_output, write_table
from ..tables.names import column_list
from .audit import MIXED_MISFITS
from .clustering import Clustering
from .findings import Discovery, PromptGroup
from .group_names import read_names, write_names
from .pair_table import read_pair_table, with_text_ids
from .report import check_report, table_name, write_report
from .survey import Survey
from .tally import tally

_EXAMPLES, _ALTERNATIVES, _MOST_GROUPS = 3, 3, 50
_ALL, _KEEP = "*", "#keep "


class _Members(NamedTuple):
    """A group, before it is described."""

    rows: np.ndarray  # (rows,): positions in the table
    prompt: str  # empty unless a bank or the user has named the group


@embedding_once()
def discover(
    pairs: Source,
    out: StrPath | None = None,
    *,
    bank: Banks | Recoverer = None,
    groups: int | None = None,
    max_groups: int = _MOST_GROUPS,
    keep_columns: Sequence[str] = (),
    names: StrPath | None = None,
    report: StrPath | None = None,
    seed: int = 0,
    device: Device = "auto",
    **reading: Unpack[Reading],
) -> Discovery:
    """Group the rows by how they changed, and name each group by its audit.

    Args:
        pairs: A table of originals and rewrites.
        out: Where to write each row's group and that group's instruction.
        bank: The bank that the names come from. None is the starter bank. If it answers only from
            its own prompts and `groups` is None, rows are matched to those prompts first.
        groups: The number of prompts, if it is known.
        max_groups: Otherwise, the most to look for.
        keep_columns: The table's columns to repeat beside each row's group. "*" is all of them.
        names: The path of a small table of the groups' names. It is written if it does not exist,
            and otherwise applied: groups take its names, and groups with the same name merge.
        report: Where to write a web page of the result.
        seed: Seeds the clustering.
        device: "cpu", "cuda" or "auto".
        reading: The columns to read, and a file's encoding.
    """
    require_range("--groups", 1 if groups is None else groups, 1, 1000)
    require_range("--max-groups", max_groups, 1, 100)
    require_range("--seed", seed, 0, 2**32 - 1)
    refuse_ignored("without --groups", groups is None, max_groups=max_groups != _MOST_GROUPS)
    if not isinstance(names, str | PathLike | None) or names == "-":
        raise InputError("--names takes a file, which you can edit.")
    check_output(out, pairs, names)
    check_report(report, pairs)
    is_named = names is not None and Path(names).exists()
    check_output(None if is_named else names, pairs)
    keep = column_list(keep_columns)
    extras = {_KEEP + name: name for name in keep if name not in (_ALL, ID)}
    table = read_pair_table(pairs, reading, {} if _ALL in keep else extras, whole=_ALL in keep)
    recoverer = Recoverer.for_job(bank, device, len(table) * Options().pair_seconds)
    survey = Survey.take(table.select(TEXTS).iter_rows(), len(table), recoverer)
    clustering = Clustering(survey, seed)

    found, sureness = _group(table, clustering, recoverer, groups, max_groups)
    checks = [f"x{digest(survey.checksums[rows].tobytes())[:6]}" for rows, _ in found]
    if names is not None and is_named:
        found = _renamed(found, read_names(names, checks, reading.get("encoding")), survey)
    described = _describe(table, found, sureness, clustering, recoverer)
    assignments = _assignments(table.select(ID), found, described, sureness, survey)
    for cells in table.drop(ID) if _ALL in keep else table.select(list(extras)):
        name = cells.name.removeprefix(_KEEP)
        assignments = assignments.hstack(
            [cells.alias(f"input_{name}" if name in assignments else name)]
        )
    discovery = Discovery(described, assignments["group"].null_count(), assignments)
    if out is not None:
        write_table(assignments, out, reading)
    if names is not None and not is_named:
        write_names(names, described, checks)
    if report is not None:
        title = f"The prompts behind {table_name(pairs)}"
        write_report(report, title, discovery)
    return discovery


def _group(
    table: pl.DataFrame, clustering: Clustering, recoverer: Recoverer, count: int | None, most: int
) -> tuple[list[_Members], np.ndarray]:
    """The groups, largest first, and each row's probability of belonging to the one that it got."""
    survey, usable = clustering.survey, clustering.survey.usable
    labels, sureness, known = np.full(len(table), UNEXPLAINED), np.zeros(len(table)), []
    if count is None and not recoverer.pipeline.wording.open:
        known, labels[usable], sureness[usable] = _by_bank(table[usable], recoverer)
    # A closed bank may reject this many of its own rows by chance, so they form no group.
    false_alarms = 2 * DEFAULT_FALSE_ALARMS * len(usable) + 2 if known else 0
    if len(rest := usable[labels[usable] == UNEXPLAINED]) > false_alarms:
        with task("Clustering"):
            found, sureness[rest] = clustering.cluster(rest, count or clustering.count(rest, most))
        labels[rest] = np.where(found == UNEXPLAINED, found, found + len(known))
    groups = [
        _Members(survey.ordered(np.flatnonzero(labels == n)), known[n] if n < len(known) else "")
        for n in np.unique(labels[labels != UNEXPLAINED]).tolist()
    ]
    if count and len(groups) < count:
        log.info("The rows differ enough for only %d of the %d groups.", len(groups), count)
    return _largest_first(groups, survey), sureness


def _largest_first(groups: list[_Members], survey: Survey) -> list[_Members]:
    return sorted(groups, key=lambda group: (-len(group.rows), survey.checksums[group.rows[0]]))


def _by_bank(rows: pl.DataFrame, recoverer: Recoverer) -> tuple[list[str], list[int], list[float]]:
    """Match rows to a closed bank's prompts.

    Returns the prompts found, each row's position among them or UNEXPLAINED, and its confidence.
    """
    numbers: dict[str, int] = {}
    labels, confidences = [], []
    with task("Recovering prompts", len(rows)) as advance:
        for piece in rows.select(TEXTS).iter_slices(BATCH):
            for result in recoverer.recover_many(piece.rows(), top=1):
                is_known = FOREIGN not in result.note
                labels.append(
                    numbers.setdefault(result.prompt, len(numbers)) if is_known else UNEXPLAINED
                )
                confidences.append(result.confidence)
            advance(len(piece))
    return list(numbers), labels, confidences


def _renamed(groups: list[_Members], names: list[str], survey: Survey) -> list[_Members]:
    by_name: dict[str | int, _Members] = {}
    for number, ((rows, prompt), name) in enumerate(zip(groups, names, strict=True)):
        name = name or prompt
        earlier = by_name.get(name, _Members(rows[:0], name)).rows
        by_name[name or number] = _Members(survey.ordered(np.append(earlier, rows)), name)
    return _largest_first(list(by_name.values()), survey)


def _describe(
    table: pl.DataFrame,
    found: list[_Members],
    sureness: np.ndarray,
    clustering: Clustering,
    recoverer: Recoverer,
) -> list[PromptGroup]:
    """Describe each group. One that has no prompt yet is named by its inferred instruction.

    `sureness` is (table rows,): the probability that each row belongs to its group.
    """
    pipeline, described = recoverer.pipeline, []

    def as_group(rows: np.ndarray) -> Group:
        return Group(table[rows[:SAMPLE]].select(TEXTS).iter_rows())

    parts = clustering.halves([rows for rows, _ in found])
    groups = [as_group(rows) for rows, _ in found]
    with task("Naming the groups"):
        results = pipeline.run(groups, Options(top=1 + _ALTERNATIVES))
    intents = np.array([np.mean([seen.intents for seen in g.observed], axis=0) for g in groups])
    names = _names(found, groups, recoverer)
    for at, ((rows, given), group) in enumerate(zip(found, groups, strict=True)):
        sample = with_text_ids(table[rows[:SAMPLE]])
        counted = tally(group, sample, recoverer, lambda _: None)
        points = clustering.survey.profiles(rows[:SAMPLE])
        typical = top(-np.linalg.norm(points - points.mean(axis=0), axis=1), _EXAMPLES)
        (prompt, confidence), belonging = names[at], float(sureness[rows].mean())
        halves = pipeline.run(map(as_group, [] if given else parts[at]), Options(top=1))
        is_loose = len(counted.misfits) > MIXED_MISFITS * len(sample)
        is_mixed = halves or (is_loose and len(rows) > 3) or clustering.is_mixed(rows)
        others = [other.prompt for other in results[at].candidates if other.prompt != prompt]
        elsewhere = np.delete(intents, at, axis=0).max(axis=0, initial=0)
        description = PromptGroup(
            prompt=prompt,
            confidence=round(belonging * confidence, 3),
            rows=len(rows),
            share=len(rows) / len(table),
            examples=sample[typical].rows(),
            parts=counted.parts,
            alternatives=others[:_ALTERNATIVES],
            apart=_apart(intents[at], elsewhere) if len(groups) > 1 else "",
            mixed=bool(is_mixed),
            halves=[half.prompt for half in halves],
            length_ratios=counted.length_ratios,
            words_kept=round(1 - float(np.median([s.change.wording for s in group.observed])), 2),
        )
        described.append(description)
    return described


def _names(
    found: list[_Members], groups: list[Group], recoverer: Recoverer
) -> list[tuple[str, float]]:
    """A name for each group, with its confidence. It is the group's instruction, if that is its
    own. Groups that share one are told apart by the reranker's more particular answers."""
    instructions = list(map(recoverer.pipeline.instruction, groups))
    shared, names = Counter(map(str, instructions)), []
    for (_, given), group, instruction in zip(found, groups, instructions, strict=True):
        own = (given, 1.0) if given else (str(instruction), instruction.confidence)
        if not given and shared[own[0]] > 1:
            taken = {name for name, _ in names} | {name for name in shared if shared[name] == 1}
            others = ((c.prompt, c.confidence) for c in group.answer.candidates)
            own = next((other for other in others if other[0] not in taken), own)
        names.append(own)
    return names


def _apart(own: np.ndarray, others: np.ndarray) -> str:
    """Describe the intent family that most sets a group apart, or return "" if none stands out.

    Both are (intents + 1,): the group's mean probabilities, and the highest of any other group.
    """
    family = FAMILIES[(own - others)[FAMILIES].argmax()]
    if own[family] < max(1.3 * others[family], 0.1):
        return ""
    return f"{INTENTS[family].name}: {own[family]:.0%} here, at most {others[family]:.0%} elsewhere"


def _assignments(
    ids: pl.DataFrame,
    found: list[_Members],
    described: list[PromptGroup],
    sureness: np.ndarray,
    survey: Survey,
) -> pl.DataFrame:
    """The table of each row's group, prompt, note and confidence. `sureness` is (rows,)."""
    numbers, confidences = np.zeros(len(ids), np.int64), np.zeros(len(ids))
    for number, ((rows, _), group) in enumerate(zip(found, described, strict=True), 1):
        numbers[rows] = number
        confidences[rows] = sureness[rows] * group.confidence / sureness[rows].mean()
    notes = [note or "unexplained" * (not k) for note, k in zip(survey.notes, numbers, strict=True)]
    return ids.with_columns(
        pl.Series("group", numbers).replace(0, None),
        pl.Series(PROMPT, [None, *(group.prompt for group in described)], pl.String)[numbers],
        pl.Series("note", notes, pl.String),
        pl.Series("confidence", confidences.clip(0, 0.99).round(3)),
    )
