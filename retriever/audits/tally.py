"""Count the rows that show each part of an instruction, and measure how much the texts changed."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from ...index.columns import ID, TEXTS
from ...index.intents.table import ID_OF
from ...index.progress import Advance
from ...rerank.degree import kept_details
from ...rerank.instruction.regularity import Observed, share
from ..groups import Group
from ..recoverer import Recoverer
from .findings import Degree, Example, Part

_MOST_IDS = 1_000
_FEWEST_DETAILS = 3  # with fewer names or numbers than this, the share kept is not reported
# Each label applies from this share of the wording changed.
_LEVELS = (
    (0.65, "a full rewrite"),
    (0.33, "a heavy edit"),
    (0.15, "a moderate edit"),
    (0, "a light edit"),
)
# Each label applies from this median cosine between the two texts' MiniLM embeddings. On the dev
# files, polishing lies above the first threshold, and most poems and stories below it.
_MEANINGS = (0.76, "kept"), (0.5, "partly kept"), (-1, "changed")
_REVERSED = 0.25  # above this mean probability of the intent "opposite", the meaning is reversed
_MOST_EMBEDDED = 12  # the most pairs that are embedded to judge the meaning


class Tally(NamedTuple):
    parts: list[Part]
    also_observed: list[Part]
    misfits: list[str]
    length_ratios: list[float]
    left_out: dict[str, str]
    pairs: int  # the number of pairs that were counted


@dataclass
class _Count:
    shown: int = 0
    tried: int = 0
    ids: list[str] = field(default_factory=list)
    example: Example | None = None
    # The example's sort key: whether another part uses it, and then its length. The lowest wins.
    cost: tuple[bool, int] = (True, 10**9)

    def add(self, row: Example, verdict: bool | None, is_taken: bool) -> None:
        """Count one row's verdict, and keep the row if it is the best example so far.

        The best is the shortest, which is quickest to read, among those that no other part uses.
        """
        self.tried += verdict is not None
        if verdict:
            self.shown += 1
            self.ids += [row[0]] * (len(self.ids) < _MOST_IDS)
            if (cost := (is_taken, len(row[1]) + len(row[2]))) < self.cost:
                self.example, self.cost = row, cost


def tally(group: Group, rows: pl.DataFrame, recoverer: Recoverer, advance: Advance) -> Tally:
    """Test each part of the group's instruction on `rows`, which has text ids and the two texts."""
    instruction = recoverer.pipeline.instruction(group)
    found, stated = instruction.parts + instruction.observed, len(instruction.parts)
    counts, misfits, lengths, left_out = [_Count() for _ in found], [], [], {}
    observed = recoverer.observe(rows.select(TEXTS).iter_rows())
    for row, (seen, _) in zip(rows.select(ID, *TEXTS).iter_rows(), observed, strict=True):
        advance(1)
        if not group.counts(seen.pair.problem):
            left_out[row[0]] = seen.pair.problem
            continue
        verdicts = [part.holds(seen) for part, _ in found]
        for count, verdict in zip(counts, verdicts, strict=True):
            count.add(row, verdict, any(other.example is row for other in counts))
        if verdicts[:stated].count(False) > verdicts[:stated].count(True):
            misfits.append(row[0])
        lengths.append(seen.change.length)
    parts = [
        Part(instruction.sentence(part), c.shown, c.tried, round(min(p, 0.99), 2), c.example, c.ids)
        for (part, p), c in zip(found, counts, strict=True)
    ]
    deciles = np.exp(np.quantile(lengths, np.linspace(0, 1, 11))).round(2).tolist()
    return Tally(parts[:stated], parts[stated:], misfits, deciles, left_out, len(lengths))


def measure_degree(pairs: list[Observed], recoverer: Recoverer) -> Degree:
    wording, length = np.median([(p.change.wording, p.change.length) for p in pairs], axis=0)
    totals = np.sum([kept_details(seen.pair) for seen in pairs], axis=0).tolist()
    names, numbers = (round(k / n, 2) if n >= _FEWEST_DETAILS else None for k, n in totals)
    level = next(name for least, name in _LEVELS if wording >= least)
    ratio, meaning = float(np.exp(length)), _meaning(pairs, recoverer)
    growth = f"grows by {ratio - 1:.0%}" if ratio > 1 else f"falls by {min(1 - ratio, 0.99):.0%}"
    facts = [
        f"{wording:.0%} of the wording changes",
        f"the length {growth if abs(ratio - 1) >= 0.05 else 'stays'}",
        f"the meaning is {meaning}" * bool(meaning),
        *(
            f"the {what} stay" if kept >= 0.95 else f"{kept:.0%} of the {what} stay"
            for what, kept in (("names", names), ("numbers", numbers))
            if kept is not None
        ),
    ]
    text = f"{level.capitalize()}: {'; '.join(filter(None, facts))}."
    return Degree(text, round(float(wording), 3), round(ratio, 2), meaning, names, numbers)


def _meaning(pairs: list[Observed], recoverer: Recoverer) -> str:
    some = pairs[:_MOST_EMBEDDED]
    if share([seen.edits.in_english for seen in some]) < 0.5:
        return ""
    if np.mean([seen.intents[ID_OF["opposite"]] for seen in pairs]) > _REVERSED:
        return "reversed"  # embeddings hardly show a reversal, so the intent decides
    texts = [text[:2_000] for seen in some for text in (seen.pair.original, seen.pair.rewritten)]
    vectors = recoverer.models.sentence_encoder.encode(texts)
    cosine = np.median(np.vecdot(vectors[::2], vectors[1::2]))
    return next(name for least, name in _MEANINGS if cosine >= least)
