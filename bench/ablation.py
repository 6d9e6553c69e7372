"""`bench quality`: how well a bank does on a test table, stage by stage and against others."""

import tempfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import numpy as np
import polars as pl

from ..index.devices import Device
from ..index.errors import InputError, require_range
from ..index.exact import top, unit
from ..index.files import StrPath
from ..index.pairs import normalize
from ..index.tables import (
    ID,
    ORIGINAL,
    PROMPT,
    REWRITTEN,
    Reading,
    Source,
    column,
    identified,
    label,
    named,
    read_table,
)
from ..retriever import Recoverer
from ..retriever import bank as banks
from ..retriever.recoverer import Finding
from ..retriever.scoring import Judge, matched, prompts_by_id
from .plain import Plain
from .plots import plot_scores
from .stages import DEFAULT, READABLE, Method, answers, stages, timed
from .statistics import markdown, summarize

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
    device: Device = "auto",
    **reading: Unpack[Reading],
) -> Quality:
    """`bank` is a folder or a table. Without `test`, the table is split by prompt."""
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
        hints = table[column(table, hint, "The test table")].cast(pl.String).to_list() if hint else None
        if out is not None:
            Path(out).mkdir(parents=True, exist_ok=True)
        recoverer = Recoverer.load(folder, device)
        findings = list(recoverer.examine(pairs))

        def methods() -> Iterator[Method]:
            known_pairs = known.drop_nulls([ORIGINAL, REWRITTEN, PROMPT])
            if plain and len(known_pairs):
                baseline = Plain(known_pairs, device, Path(out or work) / "plain.sqlite")
                yield timed("plain pipeline", "constant", lambda: baseline(pairs))
            yield from stages(recoverer, pairs, findings)
            if ensemble or hints:
                several = Recoverer.load([folder, *ensemble], device)
                yield timed("+ ensemble", DEFAULT, answers(several, pairs, "leaderboard", None, hints))
            for effort in efforts:
                yield timed(f"effort {effort}", DEFAULT, answers(recoverer, pairs, "leaderboard", effort))
            for place, name in enumerate(encoders):
                other = work / f"encoder-{place}"
                banks.build(known, other, encoder=name, starter="auto" if folder else "answer", device=device)
                yield timed(f"readable, {name}", READABLE, answers(Recoverer.load(other, device), pairs, "readable"))
            yield from outside

        report = _report(list(methods()), table, known, recoverer, findings, held, Judge(device))
    if out is not None:
        report.rows.write_parquet(Path(out) / "rows.parquet")
        report.table.write_csv(Path(out) / "quality.csv")
        (Path(out) / "quality.md").write_text(f"{report}\n", "utf-8")
        plot_scores(report.table, Path(out) / "quality.png")
    return report


def _bank_and_test(
    bank: Source | None, test: Source | None, split: float, work: Path, device: Device, reading: Reading
) -> tuple[StrPath | None, pl.DataFrame]:
    def pairs(source: Source) -> pl.DataFrame:
        need = [ORIGINAL, REWRITTEN, PROMPT]
        table = identified(named(read_table(source, reading), reading, label(source), need, [ID]))
        return table.filter(pl.col(PROMPT).str.strip_chars() != "")

    if bank is None or (not isinstance(bank, pl.DataFrame) and Path(bank).is_dir()):
        if test is None:
            raise InputError("Give a test table after the bank, or one table to split.")
        return bank, pairs(test)
    if test is not None:
        table, known = pairs(test), banks.read_rows(bank, reading)
    else:
        require_range("--split", split, 0.01, 0.99)
        whole = pairs(bank)
        draws = [zlib.crc32(prompt.strip().lower().encode()) / 2**32 for prompt in whole[PROMPT]]
        tested = pl.Series(draws, dtype=pl.Float64) < split
        table, known = whole.filter(tested), whole.filter(~tested)
        if table.is_empty() or known.is_empty():
            raise InputError("The split leaves one side empty. Give more prompts or another --split.")
    banks.build(known, work / "bank", device=device)
    return work / "bank", table


def _not_in(table: pl.DataFrame, known: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    def keys(frame: pl.DataFrame) -> Iterator[int]:
        return (hash(tuple(map(normalize, row))) for row in frame.select(ORIGINAL, REWRITTEN).iter_rows())

    held = set(keys(known))
    fresh = table.filter(pl.Series([key not in held for key in keys(table)], dtype=pl.Boolean))
    if fresh.is_empty():
        raise InputError("No test pair is left that the bank does not hold. Give other pairs.")
    return fresh, len(table) - len(fresh)


def _outside(name: str, source: Source, table: pl.DataFrame) -> Method:
    truth = prompts_by_id(table.select(ID, PROMPT), {}, "truth")
    given = prompts_by_id(source, {}, "prediction").join(truth, ID, "semi")
    return Method(f"{name} (given)", matched(given, truth, label(source))["prediction"].to_list(), READABLE)


def _report(
    methods: list[Method],
    table: pl.DataFrame,
    known: pl.DataFrame,
    recoverer: Recoverer,
    findings: list[Finding],
    held: int,
    judge: Judge,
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

    frames = {method.name: scored(method, judge(method.answers, truths)) for method in methods}
    mean = recoverer.banks[0].fitted.space.mean
    vectors = unit(np.array([f.belief.vector if f.belief else mean for f in findings]))
    limit = (vectors * judge.vectors(truths)).sum(axis=1) ** 3
    rows = pl.concat([*frames.values(), scored(Method("the vector itself (a limit)", [], DEFAULT), limit)])

    facts = [
        f"{len(table):,} pairs of {len(set(truths)):,} prompts; {seen.sum():,} have a prompt that "
        f"the bank holds. {held:,} more were left out because the bank holds the pair."
    ]
    if seen.any():
        ranked = [
            (truth.strip(), [f.belief.prompts[i] for i in top(f.belief.probabilities, _DEPTHS[-1])] if f.belief else [])
            for truth, f, is_seen in zip(truths, findings, seen, strict=True)
            if is_seen
        ]
        recalls = (f"@{k} {np.mean([truth in found[:k] for truth, found in ranked]):.3f}" for k in _DEPTHS)
        facts.append(f"Recall of the exact prompt, where the bank holds it: {', '.join(recalls)}.")
    results = recoverer.recover_many([finding.texts for finding in findings], top=1)
    confidence = np.array([result.confidence for result in results])
    scores = frames[READABLE]["score"].to_numpy()[np.argsort(confidence, kind="stable")]
    quarter = max(len(scores) // 4, 1)
    facts.append(
        f"Readable mode: exact prompt {(frames[READABLE]['answer'] == base['truth']).mean():.3f}; mean "
        f"confidence {confidence.mean():.3f}; the most confident quarter scores "
        f"{scores[-quarter:].mean():.3f} and the least {scores[:quarter].mean():.3f}."
    )
    groups = [group for group in table.partition_by(PROMPT, maintain_order=True) if len(group) >= 3]
    if groups:
        threes = pl.concat(group.head(3) for group in groups)
        together = [recoverer.recover_group(g.head(3).select(ORIGINAL, REWRITTEN).rows()).prompt for g in groups]
        alone = frames[READABLE].join(threes, ID, "semi")["score"].mean()
        grouped = judge(together, [group[PROMPT][0] for group in groups]).mean()
        facts.append(f"{len(groups)} groups of three pairs: {alone:.3f} alone, {grouped:.3f} grouped.")
    return Quality(summarize(rows), rows, facts)
