"""`bench many`: how well the commands for many pairs do, on random draws from a labelled table."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import numpy as np
import polars as pl

from ..index import progress
from ..index.columns import ID, ORIGINAL, PROMPT, TEXTS
from ..index.devices import Device
from ..index.errors import InputError, require_choice, require_range
from ..index.intents.asked import asked
from ..index.intents.table import FAMILY, ID_OF, VAGUE
from ..rerank.readable.wording import FOREIGN
from ..retriever import Recoverer, audit, compare, discover
from ..retriever import bank as banks
from ..retriever.audits.pair_table import by_value
from ..retriever.pipeline import embedding_once
from ..retriever.tables import Reading, Source, label, named_batches, stacked
from .statistics import markdown

_WITHIN = "#within"
_LOG = 100  # the rows of a log, and so the fewest that a prompt must have
_AUDITED, _COMPARED, _CLUSTERED, _BANKED = 8, 40, 50, 50  # the rows that a job takes of a prompt
_MOST_CLUSTERED = 4  # prompts
_NEAR = 5  # a change in a log counts as found within this many rows
_MERGED = 0.25  # a group holds two prompts if this share of its rows have its second commonest
_POLISH = {*VAGUE, ID_OF["corrected"]}  # a model does these things under any prompt

Sets = list[pl.DataFrame]  # for each prompt, _LOG of its rows in a random order
Outcomes = Iterator[tuple[str, float]]  # the name of a figure, and its value in one trial


@dataclass(frozen=True)
class Many:
    trials: pl.DataFrame  # a row for each outcome: within (if given), job, figure and value

    def __str__(self) -> str:
        figures = self.trials.group_by(pl.exclude("value"), maintain_order=True)
        return markdown(figures.agg(mean=pl.mean("value"), of=pl.len()))


@embedding_once()
def many(
    pairs: Source,
    *,
    jobs: Sequence[str] = (),
    prompts: Sequence[str] = (),
    within: str | None = None,
    draws: int = 24,
    seed: int = 0,
    device: Device = "auto",
    **reading: Unpack[Reading],
) -> Many:
    """Measure `audit`, `compare`, `audit --over`, `discover` and a bank against known prompts.

    Args:
        pairs: A table of pairs with their true prompts. Prompts of under 100 rows are left out.
        jobs: Some of "audit", "compare", "over", "discover" and "bank". By default all run.
        prompts: Pieces of text that each pick one prompt. Every draw then takes these prompts in
            this order. By default each draw picks its own at random.
        within: A column, such as the model's name. Each of its values is measured apart.
        draws: How often each job draws its rows.
        seed: Seeds the draws.
        device: "cpu", "cuda" or "auto".
        reading: The columns to read, and how to read a file.
    """
    for job in jobs:
        require_choice("--job", job, tuple(_JOBS))
    require_range("--draws", draws, 1, 10_000)
    require_range("--seed", seed, 0, 2**32 - 1)
    columns, extras = [*TEXTS, PROMPT], {_WITHIN: within} if within else {}
    frames = named_batches(pairs, reading, columns, extras)
    table = stacked([frame.select(*columns, *extras) for frame in frames]).drop_nulls(columns)
    table = table.with_row_index(ID)
    parts = by_value(table, _WITHIN) if within and len(table) else {"": table}
    by_part = {value: _by_prompt(part, prompts, label(pairs)) for value, part in parts.items()}
    recoverer, trials = Recoverer.load(device=device), []
    for value, sets in by_part.items():
        for job in jobs or _JOBS:
            random = np.random.default_rng(seed)
            with progress.task(f"Measuring {job}", draws) as advance:
                for _ in range(draws):
                    order = range(len(sets)) if prompts else random.permutation(len(sets))
                    drawn = [sets[at][random.permutation(len(sets[at]))[:_LOG]] for at in order]
                    for figure, outcome in _JOBS[job](drawn, recoverer, random):
                        trials.append((value, job, figure, float(outcome)))
                    advance(1)
    outcomes = pl.DataFrame(trials, ["within", "job", "figure", "value"], orient="row")
    return Many(outcomes if within else outcomes.drop("within"))


def _by_prompt(table: pl.DataFrame, picks: Sequence[str], name: str) -> list[pl.DataFrame]:
    """The rows of each prompt that has enough of them, or of each one that `picks` names."""
    sets = {key: rows for key, rows in by_value(table, PROMPT).items() if len(rows) >= _LOG}
    picked = []
    for pick in picks:
        if len(found := [key for key in sets if pick in key]) != 1:
            raise InputError(
                f"{pick!r} is part of {len(found)} prompts that have {_LOG} rows or more. "
                "Give --prompt a piece of exactly one."
            )
        picked += found
    if len(chosen := dict.fromkeys(picked or sets)) < 2:
        raise InputError(f"Give two prompts or more from {name}, each with {_LOG} rows or more.")
    return [sets[key].select(ID, *TEXTS, PROMPT) for key in chosen]


def _audit(sets: Sets, recoverer: Recoverer, random: np.random.Generator) -> Outcomes:
    """A part counts as asked for only if it names an intent of the true prompt, or mere polish."""
    rows = sets[0][:_AUDITED]
    found = audit(rows, bank=recoverer)
    meant = {*FAMILY[list(asked(rows[PROMPT][0]).intents)], *_POLISH}
    said = (FAMILY[list(asked(part.text).intents)] for part in found.parts)
    yield "states a part that was not asked for", any(map(meant.isdisjoint, said))
    if found.degree:
        yield "the share of the wording that it says changed", found.degree.wording_changed


def _compare(sets: Sets, recoverer: Recoverer, random: np.random.Generator) -> Outcomes:
    from sklearn.feature_extraction.text import TfidfVectorizer

    first, second = sets[:2]
    bags = TfidfVectorizer(sublinear_tf=True).fit_transform(first[ORIGINAL])
    by_topic = first[np.argsort((bags @ bags.T).toarray()[0])]
    cases = {
        "two prompts differ": (first, second),
        "two samples of one prompt differ": (first, first.reverse()),
        "they differ, where the samples are split by topic": (by_topic, by_topic.reverse()),
    }
    for figure, (one, other) in cases.items():
        yield figure, compare(one[:_COMPARED], other[:_COMPARED], bank=recoverer).differ


def _over(sets: Sets, recoverer: Recoverer, random: np.random.Generator) -> Outcomes:
    def starts(log: pl.DataFrame) -> list[int]:
        periods = audit(log.with_row_index("row"), over="row", bank=recoverer).periods
        return [int(period.start) for period in periods[1:]]

    change = int(random.integers(_LOG // 5, _LOG - _LOG // 5))
    found = starts(pl.concat([sets[0][:change], sets[1][change:]]))
    yield "one change is found, and placed", len(found) == 1 and abs(found[0] - change) <= _NEAR
    yield "none is found in a log of one prompt", not starts(sets[0])


def _discover(sets: Sets, recoverer: Recoverer, random: np.random.Generator) -> Outcomes:
    from sklearn.metrics import adjusted_rand_score

    mixed = sets[:_MOST_CLUSTERED]
    table = pl.concat(rows[:_CLUSTERED] for rows in mixed)
    found = discover(table, bank=recoverer)
    numbers = found.assignments["group"].fill_null(0)
    yield "there is a group for each prompt, and no more", len(found.groups) == len(mixed)
    yield "adjusted Rand index", adjusted_rand_score(table[PROMPT], numbers)
    for number, group in enumerate(found.groups, 1):
        counts = sorted(table[PROMPT].filter(numbers == number).unique_counts())
        is_merged = len(counts) > 1 and counts[-2] >= _MERGED * sum(counts)
        yield f"a group of {'two prompts' if is_merged else 'one prompt'} is flagged", group.mixed


def _bank(sets: Sets, recoverer: Recoverer, random: np.random.Generator) -> Outcomes:
    """The bank holds one prompt's rows, and none of the tested rows has an original that it has."""
    known = sets[0][:_BANKED]
    with tempfile.TemporaryDirectory() as scratch:
        banks.build(known, folder := Path(scratch, "bank"), device=recoverer.device)
        own = Recoverer.load(folder, recoverer.device)
        for whose, rows in (("its own", sets[0]), ("another", sets[1])):
            for answer in own.recover_many(rows.join(known, ORIGINAL, "anti").select(TEXTS).rows()):
                yield f"a row of {whose} prompt is flagged", FOREIGN in answer.note


_JOBS = {"audit": _audit, "compare": _compare, "over": _over, "discover": _discover, "bank": _bank}
