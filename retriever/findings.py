"""What `audit` and `discover` return, and the counting behind it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from ..index.progress import Advance
from ..index.tables import ID, ORIGINAL, REWRITTEN
from .groups import Group
from .recoverer import Recoverer

_MOST_IDS = 1_000

Example = tuple[str, str, str]  # an id, an original and its rewrite


@dataclass(frozen=True)
class Part:
    """One thing that an instruction asks for."""

    text: str
    shown: int  # by this many pairs
    of: int  # that could show it
    confidence: float
    example: Example | None
    ids: list[str]  # of the first thousand pairs that show it


@dataclass(frozen=True)
class Audit:
    instruction: str  # empty if no pair shows anything
    confidence: float  # that the whole instruction is usable
    pairs: int  # that show something
    parts: list[Part]
    misfits: list[str]  # the ids of the pairs that fail most of the parts
    left_out: dict[str, str]  # by id: why a pair shows nothing
    mixed: bool  # whether the pairs look like more than one instruction
    length_ratios: list[float]  # the deciles of a rewrite's length over its original's


@dataclass(frozen=True)
class PromptGroup:
    prompt: str
    confidence: float
    rows: int
    share: float
    examples: list[Example]  # the most typical rows
    parts: list[Part]  # counted on a sample of the rows
    alternatives: list[str]  # other names that it could have
    apart: str  # what sets it apart from the other groups
    mixed: bool  # whether it looks like more than one prompt
    length_ratios: list[float]  # the deciles of a rewrite's length over its original's
    words_kept: float  # the median share of the original's


@dataclass(frozen=True)
class Discovery:
    groups: list[PromptGroup]  # largest first
    unexplained: int
    # id, group (from 1; null if unexplained), rewrite_prompt, note, confidence
    assignments: pl.DataFrame


class Tally(NamedTuple):
    parts: list[Part]
    misfits: list[str]
    length_ratios: list[float]
    left_out: dict[str, str]
    pairs: int  # that were counted


def tally(group: Group, rows: pl.DataFrame, recoverer: Recoverer, advance: Advance) -> Tally:
    """Try every part of a group's instruction on every row. `rows` has the id and the two texts."""
    instruction = recoverer.pipeline.instruction(group)
    shown, tried = np.zeros((2, len(instruction.parts)), int)
    examples: dict[int, tuple[tuple[bool, int], Example]] = {}
    misfits, ratios, ids = [], [], [list[str]() for _ in instruction.parts]
    left_out: dict[str, str] = {}
    observed = recoverer.observe(rows.select(ORIGINAL, REWRITTEN).iter_rows())
    for row, (seen, _) in zip(
        rows.select(ID, ORIGINAL, REWRITTEN).iter_rows(), observed, strict=True
    ):
        advance(1)
        if not group.counts(seen.pair.problem):
            left_out[row[0]] = seen.pair.problem
            continue
        verdicts = [part.holds(seen) for part, _ in instruction.parts]
        shown += [verdict is True for verdict in verdicts]
        tried += [verdict is not None for verdict in verdicts]
        if verdicts.count(False) > verdicts.count(True):
            misfits.append(row[0])
        ratios.append(len(seen.pair.rewritten) / len(seen.pair.original))
        for part in (at for at, verdict in enumerate(verdicts) if verdict):
            if shown[part] <= _MOST_IDS:
                ids[part].append(row[0])
            # The shortest is the quickest to read, but each part should have one of its own.
            taken = any(kept[1] is row for other, kept in examples.items() if other != part)
            cost = taken, len(row[1]) + len(row[2])
            if part not in examples or cost < examples[part][0]:
                examples[part] = cost, row
    parts = [
        Part(
            text, int(shown[at]), int(tried[at]), round(min(confidence, 0.99), 3), example, ids[at]
        )
        for at, (text, (_, confidence)) in enumerate(
            zip(instruction.clauses, instruction.parts, strict=True)
        )
        for example in [examples[at][1] if at in examples else None]
    ]
    deciles = np.quantile(ratios, np.linspace(0, 1, 11)).round(2).tolist()
    return Tally(parts, misfits, deciles, left_out, len(ratios))
