"""`discover`: which few prompts made a data set?"""

from dataclasses import dataclass
from typing import Unpack

import numpy as np
import polars as pl

from ..index.errors import refuse_ignored, require_range
from ..index.files import StrPath
from ..index.models.devices import Device
from ..index.progress import task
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
from ..index.vectors.arithmetic import top, unit
from ..index.vectors.clusters import UNEXPLAINED, Clusters
from ..index.vectors.pca import AXES
from .groups import Group, read
from .options import BATCH
from .recoverer import Banks, Recoverer

_SAMPLE = 5_000  # pairs that the clusters are fitted on; the rest are assigned to them
_NAMERS, _EXAMPLES, _MOST_GROUPS = 24, 3, 50


@dataclass(frozen=True)
class PromptGroup:
    prompt: str
    confidence: float
    rows: int
    share: float
    examples: list[tuple[str, str, str]]  # the id, original and rewrite of the most typical rows


@dataclass(frozen=True)
class Discovery:
    groups: list[PromptGroup]  # largest first
    unexplained: int
    assignments: pl.DataFrame  # id, group (from 1; null if unexplained), rewrite_prompt, note


def discover(
    pairs: Source,
    out: StrPath | None = None,
    *,
    bank: Banks | Recoverer = None,
    groups: int | None = None,
    max_groups: int = _MOST_GROUPS,
    seed: int = 0,
    device: Device = "auto",
    **reading: Unpack[Reading],
) -> Discovery:
    """Cluster the difference embeddings and name each cluster. `groups` fixes their number."""
    require_range("--groups", 1 if groups is None else groups, 1, 1000)
    require_range("--max-groups", max_groups, 1, 100)
    require_range("--seed", seed, 0, 2**32 - 1)
    refuse_ignored("without --groups", groups is None, max_groups=max_groups != _MOST_GROUPS)
    check_output(out, pairs)
    table = read_named(pairs, reading, [ORIGINAL, REWRITTEN])
    table = table.select(ID, pl.col(ORIGINAL, REWRITTEN).fill_null(""))
    recoverer = bank if isinstance(bank, Recoverer) else Recoverer.load(bank, device)
    vectors, notes = _embeddings(table, recoverer)

    usable = np.flatnonzero([not note for note in notes])
    labels = np.full(len(table), UNEXPLAINED)
    named_rows: dict[str, tuple[float, np.ndarray]] = {}
    if len(usable):
        # Ordered by content, so that shuffling the rows changes nothing.
        order = usable[np.argsort(np.sin(1e4 * vectors[usable, 1]), kind="stable")]
        with task("Clustering"):
            clusters = Clusters.fit(vectors[order[:_SAMPLE]], groups, max_groups, seed)
        labels[usable] = clusters.assign(vectors[usable])
        for number, centre in enumerate(clusters.centres):
            members = order[labels[order] == number]
            if len(members):
                members = members[top(vectors[members] @ centre, len(members))]
                namers = members[:: max(len(members) // (2 * _NAMERS), 1)][:_NAMERS]
                result = recoverer.recover_group(table[namers].select(ORIGINAL, REWRITTEN).rows())
                confidence, earlier = named_rows.get(
                    result.prompt, (result.confidence, members[:0])
                )
                named_rows[result.prompt] = confidence, np.concatenate([earlier, members])

    found, numbers = [], np.zeros(len(table), np.int64)
    for prompt, (confidence, rows) in sorted(
        named_rows.items(), key=lambda g: (-len(g[1][1]), g[0])
    ):
        examples = [(str(i), a, b) for i, a, b in table[rows[:_EXAMPLES]].iter_rows()]
        found.append(PromptGroup(prompt, confidence, len(rows), len(rows) / len(table), examples))
        numbers[rows] = len(found)
    assignments = table.select(ID).with_columns(
        pl.Series("group", numbers).replace(0, None),
        pl.Series(PROMPT, [None, *(group.prompt for group in found)], pl.String)[numbers],
        pl.Series(
            "note",
            [n or ("" if k else "unexplained") for n, k in zip(notes, numbers, strict=True)],
            pl.String,
        ),
    )
    if out is not None:
        write_table(assignments, out, reading)
    return Discovery(found, int((numbers == 0).sum()), assignments)


def _embeddings(table: pl.DataFrame, recoverer: Recoverer) -> tuple[np.ndarray, list[str]]:
    """Each pair's direction from the mean prompt, and why a pair has none."""
    bank = recoverer.banks[0]
    vectors, notes = np.zeros((len(table), AXES), np.float32), []
    with task("Embedding pairs", len(table)) as advance:
        for piece in table.select(ORIGINAL, REWRITTEN).iter_slices(BATCH):
            rows = {Group([pair]): row for row, pair in enumerate(piece.iter_rows(), len(notes))}
            for batch in read(rows):
                estimates = [e.estimate for e in bank.encoder.embed(batch.pairs)]
                directions = unit(np.array(estimates) / np.sqrt(bank.fitted.prompts.pca.spread))
                vectors[[rows[group] for group in batch.groups]] = directions
            notes += [group.pair.problem for group in rows]
            advance(len(piece))
    return vectors, notes
