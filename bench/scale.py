"""`bench scale`: how building, loading, answering and memory grow. The pairs are synthetic."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from ..index.columns import ORIGINAL, REWRITTEN
from ..index.devices import Device
from ..index.errors import require_range
from ..index.pair import Pair
from ..index.progress import task
from ..retriever import Recoverer, audit, data
from .statistics import markdown
from .stopwatch import COMMAND, one_pair, process, seconds
from .synthetic import WORDS, synthetic

_AWKWARD = [
    "</summary>",
    "\n",
    "\n\n- ",
    " ",
    "a",
    "Go. ",
    "*",
    '"',
    "```",
    "<a ",
    "&amp;",
    "猫",
    "Sure: ",
]
_AWKWARD_LENGTH = 30_000  # characters


@dataclass(frozen=True)
class Scale:
    banks: pl.DataFrame
    texts: pl.DataFrame  # the time for one pair, at growing lengths
    awkward: pl.DataFrame  # the times for replies that repeat a few characters
    tables: pl.DataFrame  # the time and memory of `recover` on growing tables

    def __str__(self) -> str:
        return "\n\n".join(map(markdown, (self.banks, self.texts, self.awkward, self.tables)))


def scale(
    sizes: Sequence[int] = (10_000, 100_000, 1_000_000),
    *,
    prompts: int = 10_000,
    rows: int = 4_000,
    words: int = WORDS,
    device: Device = "auto",
) -> Scale:
    """Measure how build, load and answer times and memory grow, on synthetic pairs.

    Args:
        sizes: The number of pairs in each bank. Each is built from scratch.
        prompts: The number of distinct prompts in each bank.
        rows: The rows of a table to answer. A table ten times as long is answered too.
        words: The length of the banks' texts. A CPU builds a bank of short texts much sooner.
        device: "cpu", "cuda" or "auto".
    """
    for name, value in (
        *(("--size", size) for size in sizes),
        ("--prompts", prompts),
        ("--rows", rows),
        ("--words", words),
    ):
        require_range(name, value, 1, 10**8)
    recoverer = Recoverer.load(device=device)  # a first build must not count as answering
    with tempfile.TemporaryDirectory(prefix="unprompt-") as scratch, task("Measuring growth"):
        banks = _banks(sizes, prompts, words, Path(scratch), device)
        tables = _tables(rows, prompts, Path(scratch), device)
    return Scale(
        _with_steps(banks, "build s", "median ms"),
        _with_steps(_texts(recoverer), "ms"),
        awkward_texts(recoverer, min(_AWKWARD_LENGTH, 10 * rows)),
        _with_steps(tables, "seconds", "peak MB a process"),
    )


def _with_steps(table: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """Add, beside each of `columns`, the ratio of each value to the one in the row above."""
    shown = []
    for name in table.columns:
        step = (pl.col(name) / pl.col(name).shift()).alias(f"× {name}")
        shown += [name, step] if name in columns else [name]
    return table.select(shown)


def _banks(
    sizes: Sequence[int], prompts: int, words: int, scratch: Path, device: Device
) -> pl.DataFrame:
    table, folders = scratch / "pairs.parquet", [scratch / f"bank-{i}" for i in range(len(sizes))]
    builds = []
    for size, folder in zip(sizes, folders, strict=True):
        synthetic(size, prompts, words=words).write_parquet(table)
        build = ["bank", "build", str(table), "-o", str(folder), "--device", device]
        builds.append((size, *process([*COMMAND, *build])))
    # Query only after all the builds, so that every bank is timed with the machine in one state.
    queries = synthetic(200, prompts, seed=1, words=words).select(ORIGINAL, REWRITTEN).rows()
    answering = pl.DataFrame([_queries(folder, queries, device) for folder in folders])
    return pl.DataFrame(builds, ["pairs", "build s", "build peak MB"], orient="row").hstack(
        answering
    )


def _queries(bank: Path, queries: list[tuple[str, str]], device: Device) -> dict[str, object]:
    load = seconds(Recoverer.load, bank, device)
    recoverer = Recoverer.load(bank, device)
    median = float(np.median([seconds(recoverer.recover, *pair) for pair in queries]))
    opened = recoverer.banks[0]
    pairs = [Pair.read(*texts) for texts in queries]
    keys = recoverer.models.encoder.embed(pairs).queries
    return {
        "load s": load,
        "median ms": 1000 * median,
        "one pair's peak MB": process(one_pair(queries[0], bank, device))[1],
        "recall@10": opened.fitted.pairs.index.recall(keys),
        "index": opened.fitted.pairs.index.where,
    }


def _tables(rows: int, prompts: int, scratch: Path, device: Device) -> pl.DataFrame:
    table, lines = scratch / "pairs.parquet", []
    for count in (rows, 10 * rows):
        synthetic(count, prompts, seed=2).write_parquet(table)
        run = ["recover", str(table), "-o", str(scratch / "out.csv"), "--device", device]
        lines.append((count, *process([*COMMAND, *run])))
    return pl.DataFrame(lines, ["rows", "seconds", "peak MB a process"], orient="row")


def _texts(recoverer: Recoverer) -> pl.DataFrame:
    lines = []
    for count in (10, 100, 1000):
        pair = ["\n\n".join(side) for side in synthetic(count, 1, seed=3)[[ORIGINAL, REWRITTEN]]]
        fastest = min(seconds(recoverer.recover, *pair) for _ in range(5))
        lines.append((len(pair[0]), 1000 * fastest))
    return pl.DataFrame(lines, ["characters", "ms"], orient="row")


def awkward_texts(recoverer: Recoverer, length: int) -> pl.DataFrame:
    """Time each job on replies that repeat an awkward string, at `length` and ten times that."""
    rows = synthetic(5, 1, seed=4).select(ORIGINAL, REWRITTEN)
    jobs = {
        "recover": lambda table: recoverer.recover(*table.row(0)).evidence,
        "audit": lambda table: audit(table, bank=recoverer),
        "data clean": lambda table: data.clean(table, device=recoverer.device),
    }
    lines = []
    for piece in _AWKWARD:
        runs = (piece * (size // len(piece)) for size in (length, 10 * length))
        tables = [rows.with_columns(pl.col(REWRITTEN) + run + " The end.") for run in runs]
        line: dict[str, object] = {"piece": repr(piece)}
        for name, job in jobs.items():
            short, long = min(seconds(job, tables[0]) for _ in range(2)), seconds(job, tables[1])
            line |= {f"{name} s": long, f"× {name}": long / short}
        lines.append(line)
    return pl.DataFrame(lines)
