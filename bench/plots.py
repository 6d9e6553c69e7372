"""The benchmarks' pictures."""

from pathlib import Path

import polars as pl


def plot_scores(table: pl.DataFrame, path: Path) -> None:
    """Plot each method's score with its interval and, if efforts were tried, score against time."""
    from matplotlib.figure import Figure

    curve = table.filter(pl.col("method").str.contains(r"^effort \d+$"))
    table = table.filter(~pl.col("method").is_in(curve["method"].to_list()))
    figure = Figure((12 if len(curve) else 7.5, 1.2 + 0.32 * len(table)), layout="constrained")
    axes = figure.subplots(1, 2 if len(curve) else 1, squeeze=False)[0]
    errors = [(table["score"] - table["low"]).abs(), (table["high"] - table["score"]).abs()]
    axes[0].errorbar(table["score"], range(len(table)), xerr=errors, fmt="o")
    axes[0].set_yticks(range(len(table)), table["method"].to_list(), parse_math=False)
    axes[0].invert_yaxis()
    axes[0].set_xlabel("mean cos³, with its 95% interval")
    if len(curve):
        axes[1].semilogx(curve["ms"], curve["score"], "o-")
        axes[1].minorticks_off()  # their labels run into each other
        for name, ms, score in curve.select("method", "ms", "score").iter_rows():
            axes[1].annotate(name, (ms, score), xytext=(4, -12), textcoords="offset points")
        axes[1].margins(0.15)
        axes[1].set(xlabel="milliseconds a pair", ylabel="mean cos³")
    for panel in axes:
        panel.grid(alpha=0.3)
    figure.savefig(path, dpi=110)
