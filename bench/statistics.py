"""Summary statistics of scored rows. Rows share prompts, so intervals resample prompts."""

from collections import Counter

import numpy as np
import polars as pl

from ..index.text.words import words

_RESAMPLES = 2_000


def interval(values: np.ndarray, prompts: np.ndarray) -> tuple[float, float]:
    """The 95% bootstrap interval of the mean of `values`.

    Both arrays are (rows,). `prompts` numbers each row's true prompt, from 0.
    """
    sums, counts = np.bincount(prompts, values), np.bincount(prompts)
    random = np.random.default_rng(0)
    draws = (random.integers(len(sums), size=len(sums)) for _ in range(_RESAMPLES))
    low, high = np.quantile(
        [sums[draw].sum() / counts[draw].sum() for draw in draws], [0.025, 0.975]
    )
    return float(low), float(high)


def token_f1(answer: str, truth: str) -> float:
    said, meant = Counter(words(answer)), Counter(words(truth))
    return 2 * (said & meant).total() / max(said.total() + meant.total(), 1)


def summarize(rows: pl.DataFrame) -> pl.DataFrame:
    """One row of statistics for each method. Its `difference` is from the method in `against`."""
    methods = {
        frame["method"][0]: frame for frame in rows.partition_by("method", maintain_order=True)
    }
    constants = [
        frame["score"].to_numpy().mean() for frame in methods.values() if frame["constant"][0]
    ]
    lines = []
    for name, frame in methods.items():
        scores, seen = frame["score"].to_numpy(), frame["seen"].to_numpy()
        prompts = np.unique(frame["truth"].to_numpy(), return_inverse=True)[1]
        against = frame["against"][0]
        gains = scores - methods[against]["score"].to_numpy()
        answers = frame["answer"].drop_nulls()
        line = {"method": name, "score": scores.mean()}
        line["low"], line["high"] = interval(scores, prompts)
        line["identified"] = frame["identified"].mean()
        line["named"] = frame["named"].mean()
        line["by_prompt"] = (np.bincount(prompts, scores) / np.bincount(prompts)).mean()
        line["over_constant"] = scores.mean() - max(constants)
        line |= {"against": against, "difference": gains.mean()}
        line["difference_low"], line["difference_high"] = interval(gains, prompts)
        line["seen"] = scores[seen].mean() if seen.any() else None
        line["unseen"] = scores[~seen].mean() if not seen.all() else None
        line["token_f1"] = (
            np.mean(list(map(token_f1, answers, frame["truth"]))) if len(answers) else None
        )
        line["commonest"] = max(Counter(answers).values()) / len(frame) if len(answers) else None
        line["ms"] = frame["ms"][0]
        lines.append(line)
    return pl.DataFrame(lines, infer_schema_length=None)


def markdown(table: pl.DataFrame) -> str:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:,.1f}" if abs(value) >= 10 else f"{value:.3f}"
        return (
            ""
            if value is None
            else f"{value:,}"
            if isinstance(value, int)
            else str(value).replace("|", "\\|")
        )

    rows = [table.columns, ["---"] * table.width, *([*map(cell, row)] for row in table.iter_rows())]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
