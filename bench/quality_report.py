"""Score the methods' answers, and draw the report from those rows."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ..index.tables import (
    ID,
    ORIGINAL,
    PROMPT,
    REWRITTEN,
)
from ..index.vectors.arithmetic import top, unit
from ..rerank.fusion import Belief
from ..retriever import Recoverer
from ..retriever.score import Metric
from .methods import DEFAULT, POLISHED, READABLE, Method
from .statistics import interval, markdown, summarize

_DEPTHS = (1, 5, 20)


@dataclass(frozen=True)
class Quality:
    table: pl.DataFrame  # a line for each method
    rows: pl.DataFrame  # every method's answer and score for every pair
    facts: list[str]

    def __str__(self) -> str:
        def span(low: str, high: str) -> pl.Expr:
            return pl.format("{} to {}", pl.col(low).round(3), pl.col(high).round(3))

        shown = self.table.with_columns(
            low=span("low", "high"), difference_low=span("difference_low", "difference_high")
        ).rename({"low": "95%", "difference_low": "its 95%"})
        return markdown(shown.drop("high", "difference_high")) + "\n\n" + "\n".join(self.facts)


def report(
    methods: list[Method],
    table: pl.DataFrame,
    known: pl.DataFrame,
    recoverer: Recoverer,
    beliefs: list[Belief | None],
    held: int,
    metric: Metric,
) -> Quality:
    truths = table[PROMPT].to_list()
    seen = table[PROMPT].str.strip_chars().is_in(known[PROMPT].str.strip_chars().to_list())
    base = table.select(ID, truth=pl.col(PROMPT), seen=seen)

    def scored(method: Method, scores: np.ndarray) -> pl.DataFrame:
        return base.with_columns(
            method=pl.lit(method.name),
            answer=pl.Series(method.answers or [None] * len(base), dtype=pl.String),
            score=pl.Series(scores, dtype=pl.Float64),
            against=pl.lit(method.against),
            constant=method.constant,
            ms=pl.lit(method.ms, pl.Float64),
        )

    frames = {method.name: scored(method, metric(method.answers, truths)) for method in methods}
    mean = recoverer.banks[0].fitted.prompts.pca.mean
    vectors = unit(np.array([belief.vector if belief else mean for belief in beliefs]))
    limit = (vectors * metric.vectors(truths)).sum(axis=1) ** 3
    rows = pl.concat(
        [*frames.values(), scored(Method("the vector itself (a limit)", [], DEFAULT), limit)]
    )

    facts = [
        f"{len(table):,} pairs of {len(set(truths)):,} prompts; {seen.sum():,} have a prompt that "
        f"the bank holds. {held:,} more were left out because the bank holds the pair."
    ]
    if seen.any():
        ranked = [
            (
                truth.strip(),
                [
                    belief.candidates.prompts[i]
                    for i in top(belief.candidates.probabilities, _DEPTHS[-1])
                ]
                if belief
                else [],
            )
            for truth, belief, is_seen in zip(truths, beliefs, seen, strict=True)
            if is_seen
        ]
        recalls = (
            f"@{k} {np.mean([truth in found[:k] for truth, found in ranked]):.3f}" for k in _DEPTHS
        )
        facts.append(f"Recall of the exact prompt, where the bank holds it: {', '.join(recalls)}.")
    results = recoverer.recover_many(table.select(ORIGINAL, REWRITTEN).rows(), top=1)
    confidence = np.array([result.confidence for result in results])
    scores = frames[READABLE]["score"].to_numpy()[np.argsort(confidence, kind="stable")]
    exact = (frames[READABLE]["answer"] == base["truth"]).mean()
    quarter = max(len(scores) // 4, 1)
    facts.append(
        f"Readable mode: exact prompt {exact:.3f}; mean "
        f"confidence {confidence.mean():.3f}; the most confident quarter scores "
        f"{scores[-quarter:].mean():.3f} and the least {scores[:quarter].mean():.3f}."
    )
    groups = [group for group in table.partition_by(PROMPT, maintain_order=True) if len(group) >= 3]
    if groups:
        threes = pl.concat(group.head(3) for group in groups)
        together = [
            recoverer.recover_group(g.head(3).select(ORIGINAL, REWRITTEN).rows()).prompt
            for g in groups
        ]
        alone = frames[READABLE].join(threes, ID, "semi")["score"].mean()
        grouped = metric(together, [group[PROMPT][0] for group in groups]).mean()
        facts.append(
            f"{len(groups)} groups of three pairs: {alone:.3f} alone, {grouped:.3f} grouped."
        )
    if POLISHED in frames:
        changed = (frames[POLISHED]["answer"] != frames[READABLE]["answer"]).to_numpy()
        facts.append(f"Polish changed {changed.mean():.0%} of the answers.")
        if changed.any():
            gains = (frames[POLISHED]["score"] - frames[READABLE]["score"]).to_numpy()[changed]
            low, high = interval(
                gains, np.unique(np.array(truths)[changed], return_inverse=True)[1]
            )
            facts[-1] += f" On those it gained {gains.mean():.3f} ({low:.3f} to {high:.3f})."
    return Quality(summarize(rows), rows, facts)
