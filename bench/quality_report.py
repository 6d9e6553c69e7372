"""Score the methods' answers, and draw the report from those rows."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ..index.columns import ID, ORIGINAL, PROMPT, REWRITTEN
from ..index.vectors.arithmetic import unit
from ..retriever import Recoverer
from ..retriever.score import Metric
from .methods import DEFAULT, POLISHED, READABLE, Fetched, Method
from .naming import calibration, identified, names_an_intent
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
    fetched: list[Fetched],
    held: int,
    metric: Metric,
) -> Quality:
    truths = table[PROMPT].to_list()
    seen = table[PROMPT].str.strip_chars().is_in(known[PROMPT].str.strip_chars().to_list())
    base = table.select(ID, truth=pl.col(PROMPT), seen=seen)

    true_vectors = metric.vectors(truths)

    def scored(method: Method, vectors: np.ndarray) -> pl.DataFrame:
        """A method's scored rows, given its answers' scorer vectors, (pairs, dimensions)."""
        named = method.answers and names_an_intent(method.answers, truths)
        return base.with_columns(
            method=pl.lit(method.name),
            answer=pl.Series(method.answers or [None] * len(base), dtype=pl.String),
            score=pl.Series(np.vecdot(vectors, true_vectors) ** 3, dtype=pl.Float64),
            identified=pl.Series(identified(vectors, true_vectors)),
            named=pl.Series(named or [None] * len(base), dtype=pl.Boolean),
            against=pl.lit(method.against),
            constant=method.constant,
            ms=pl.lit(method.ms, pl.Float64),
        )

    frames = {method.name: scored(method, metric.vectors(method.answers)) for method in methods}
    vectors = unit(np.array([found.vector for found in fetched]))
    rows = pl.concat(
        [*frames.values(), scored(Method("the vector itself (a limit)", [], DEFAULT), vectors)]
    )

    facts = [
        f"{len(table):,} pairs of {len(set(truths)):,} prompts; {seen.sum():,} have a prompt that "
        f"the bank holds. {held:,} more were left out because the bank holds the pair."
    ]
    if seen.any():
        ranked = [
            (truth.strip(), found.likeliest)
            for truth, found, is_seen in zip(truths, fetched, seen, strict=True)
            if is_seen
        ]
        recalls = (
            f"@{k} {np.mean([truth in found[:k] for truth, found in ranked]):.3f}" for k in _DEPTHS
        )
        facts.append(f"Recall of the exact prompt, where the bank holds it: {', '.join(recalls)}.")
    results = recoverer.recover_many(table.select(ORIGINAL, REWRITTEN).rows(), top=1)
    readable, is_open = frames[READABLE], recoverer.pipeline.wording.open
    exact = readable["answer"] == base["truth"].str.strip_chars()
    facts += [
        "`identified` is how often an answer picks its own prompt out of twenty of the table.",
        "`named` is how often an answer has an intent of the true prompt, by unprompt's own "
        f"reading of both. It finds an intent in {readable['named'].count():,} true prompts.",
        f"Readable mode: exact prompt {exact.mean():.3f}; mean expected score "
        f"{np.mean([result.expected_score for result in results]):.3f}.",
    ]
    # An open bank's confidence is the chance of a usable answer, which only a grader can judge.
    if not is_open:
        confidences = [result.confidence for result in results]
        shares = calibration(confidences, exact.to_list())
        facts.append(f"Confidence, in fifths, and the share exact: {shares}.")
    groups = [group for group in table.partition_by(PROMPT, maintain_order=True) if len(group) >= 3]
    if groups:
        threes = pl.concat(group.head(3) for group in groups)
        together = [
            recoverer.recover_group(g.head(3).select(ORIGINAL, REWRITTEN).rows()).prompt
            for g in groups
        ]
        alone = frames[READABLE].join(threes, ID, "semi")["score"].mean()
        grouped = metric.scores(together, [group[PROMPT][0] for group in groups]).mean()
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
