"""`bench quality`: how well a bank does on a test table, stage by stage and against others."""

import tempfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Unpack

import polars as pl

from ..index.bank.source import is_bank
from ..index.columns import ID, ORIGINAL, PROMPT, REWRITTEN
from ..index.devices import Device
from ..index.errors import InputError, require_range
from ..index.files import StrPath
from ..index.pair import Pair
from ..rerank.llm.locate import Consent
from ..retriever import Polisher, Recoverer
from ..retriever import bank as banks
from ..retriever.bank.build import read_rows
from ..retriever.score import Metric, matched, prompts_by_id
from ..retriever.tables import Reading, Source, column, label, read_named
from .baseline import PlainPipeline
from .methods import DEFAULT, READABLE, Method, answers, fetch_all, model_stages, stages, timed
from .plots import plot_scores
from .quality_report import Quality, report


def quality(
    bank: Source | None,
    test: Source | None = None,
    out: StrPath | None = None,
    *,
    split: float = 0.2,
    rows: int | None = None,
    predictions: Mapping[str, Source] | None = None,
    encoders: Sequence[str] = (),
    efforts: Sequence[int] = (),
    ensemble: Sequence[StrPath | None] = (),
    hint: str | None = None,
    plain: bool = True,
    model: str | None = None,
    yes: Consent = False,
    device: Device = "auto",
    **reading: Unpack[Reading],
) -> Quality:
    """Score each stage, the baselines and anyone's predictions on a test table.

    Args:
        bank: A bank's folder, or a table to build one from. None is the starter bank.
        test: Pairs with their true prompts. Without it, the table `bank` is split by prompt.
        out: A folder for the table, the raw rows and the plot.
        split: Without `test`, the share of prompts to test on.
        rows: Test on only this many rows, evenly spread.
        predictions: Further methods to score, by name: each a table of ids and answers.
        encoders: For each of these models, also score a bank built with it.
        efforts: Also score leaderboard mode at each of these efforts.
        ensemble: Banks to join `bank` in an ensemble, which is scored as well.
        hint: A column of guesses in the test table, to add to the ensemble.
        plain: Whether to include the plain pipeline, a baseline that is slow.
        model: A GGUF language model to score, alone and as the polisher.
        yes: Whether a large model may be downloaded, or a function that asks.
        device: "cpu", "cuda" or "auto".
        reading: The columns to read, and how to read a file.
    """
    with tempfile.TemporaryDirectory(prefix="unprompt-") as scratch:
        work = Path(scratch)
        folder, table = _bank_and_test(bank, test, split, work, device, reading)
        known = banks.export(folder)
        table, held = _not_in(table, known)
        if rows is not None:
            require_range("--rows", rows, 1, 10**9)
            table = table.gather_every(max(len(table) // rows, 1)).head(rows)
        pairs = table.select(pl.col(ORIGINAL, REWRITTEN).fill_null("")).rows()
        outside = [_outside(name, source, table) for name, source in (predictions or {}).items()]
        hints = column(table, hint, "The test table").cast(pl.String).to_list() if hint else None
        if out is not None:
            Path(out).mkdir(parents=True, exist_ok=True)
        polisher = Polisher(model, device=device, yes=yes) if model else None
        recoverer = Recoverer.load(folder, device)
        fetched = fetch_all(recoverer, pairs)

        def methods() -> Iterator[Method]:
            known_pairs = known.drop_nulls([ORIGINAL, REWRITTEN, PROMPT])
            if plain and len(known_pairs):
                baseline = PlainPipeline(known_pairs, device, Path(out or work) / "plain.sqlite")
                yield timed("plain pipeline", "constant", lambda: baseline.recover(pairs))
            yield from stages(recoverer, pairs, fetched)
            if ensemble or hints:
                several = Recoverer.load([folder, *ensemble], device)
                yield timed(
                    "+ ensemble", DEFAULT, answers(several, pairs, "leaderboard", None, hints)
                )
            for effort in efforts:
                yield timed(
                    f"effort {effort}", DEFAULT, answers(recoverer, pairs, "leaderboard", effort)
                )
            for position, name in enumerate(encoders):
                other = work / f"encoder-{position}"
                banks.build(
                    known,
                    other,
                    encoder=name,
                    starter=recoverer.banks[0].settings.starter,
                    device=device,
                )
                yield timed(
                    f"readable, {name}",
                    READABLE,
                    answers(Recoverer.load(other, device), pairs, "readable"),
                )
            if polisher:
                yield from model_stages(recoverer, pairs, polisher)
            yield from outside

        result = report(list(methods()), table, known, recoverer, fetched, held, Metric(device))
    if out is not None:
        result.rows.write_parquet(Path(out) / "rows.parquet")
        result.table.write_csv(Path(out) / "quality.csv")
        (Path(out) / "quality.md").write_text(f"{result}\n", "utf-8")
        plot_scores(result.table, Path(out) / "quality.png")
    return result


def _bank_and_test(
    bank: Source | None,
    test: Source | None,
    split: float,
    work: Path,
    device: Device,
    reading: Reading,
) -> tuple[StrPath | None, pl.DataFrame]:
    def pairs(source: Source) -> pl.DataFrame:
        need = [ORIGINAL, REWRITTEN, PROMPT]
        table = read_named(source, reading, need)
        return table.filter(pl.col(PROMPT).str.strip_chars() != "")

    if bank is None or (isinstance(bank, str | PathLike) and is_bank(Path(bank))):
        if test is None:
            raise InputError("Give a test table after the bank, or one table to split.")
        return bank, pairs(test)
    if test is not None:
        table, known = pairs(test), read_rows(bank, reading)[0]
    else:
        require_range("--split", split, 0.01, 0.99)
        whole = pairs(bank)
        draws = [zlib.crc32(prompt.strip().lower().encode()) / 2**32 for prompt in whole[PROMPT]]
        tested = pl.Series(draws, dtype=pl.Float64) < split
        table, known = whole.filter(tested), whole.filter(~tested)
        if table.is_empty() or known.is_empty():
            raise InputError(
                "The split leaves one side empty. Give more prompts or another --split."
            )
    banks.build(known, work / "bank", device=device)
    return work / "bank", table


def _not_in(table: pl.DataFrame, known: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    def keys(frame: pl.DataFrame) -> Iterator[int]:
        return (Pair.read(*row).checksum for row in frame.select(ORIGINAL, REWRITTEN).iter_rows())

    held = set(keys(known))
    fresh = table.filter(pl.Series([key not in held for key in keys(table)], dtype=pl.Boolean))
    if fresh.is_empty():
        raise InputError("No test pair is left that the bank does not hold. Give other pairs.")
    return fresh, len(table) - len(fresh)


def _outside(name: str, source: Source, table: pl.DataFrame) -> Method:
    truth = prompts_by_id(table.select(ID, PROMPT), {}, "truth")
    given = prompts_by_id(source, {}, "prediction").join(truth, ID, "semi")
    return Method(
        f"{name} (given)", matched(given, truth, label(source))["prediction"].to_list(), READABLE
    )
