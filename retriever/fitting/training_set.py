"""What a bank learns from: its rows, cleaned and weighted."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from ...index import starter
from ...index.bank.pair_index import SNIPPET
from ...index.bank.prompt_index import NO_PROMPT
from ...index.bank.source import StarterUse
from ...index.columns import ORIGINAL, PROMPT, REWRITTEN
from ...index.encoder.status import Embed, screen
from ...index.errors import InputError
from ...index.models.scorer import scorer_reads
from ...index.pair import is_null, normalize
from ..tables.cleaning import Cleaned, bare_prompt, clean

WEIGHT, ROW = "weight", "row"
CORRECTED = "corrected by a later row"
_FEW_PROMPTS, MANY_PROMPTS = 20, 200
# A prompt's count is this plus the weights of its pairs, so that one without pairs still counts.
_UNPAIRED = 0.5
_NO_ROWS = pl.DataFrame(schema=dict.fromkeys((ORIGINAL, REWRITTEN, PROMPT, WEIGHT), pl.String))


@dataclass(frozen=True, kw_only=True)
class TrainingSet:
    """The cleaned rows and the prompts that a bank is fitted to, and how it is to use them.

    The default is an open bank with no rows of its own, which is the starter bank itself.
    """

    rows: pl.DataFrame = field(default_factory=_NO_ROWS.clone)
    prompts: list[str] = field(default_factory=list)  # sorted; includes those without a pair
    left_out: dict[str, int] = field(default_factory=dict)  # rows not learned from, by reason
    novelty: float = 1.0  # from 0 to 1: how far to expect prompts that the bank lacks
    learns: bool = True  # whether prompts are ranked by their wording too, not only by their pairs
    open: bool = True  # whether answers may come from outside its own prompts

    @classmethod
    def from_bank(cls, rows: pl.DataFrame, use: StarterUse, embed: Embed) -> "TrainingSet":
        current = rows.select(ORIGINAL, REWRITTEN, PROMPT).with_row_index(ROW)
        current = current.filter(~corrected(rows))
        cleaned = clean(current, partial(screen, embed=embed), junk=False)
        replaced = len(rows) - len(current)
        own = _bare(cleaned)
        prompts = set(own[PROMPT])
        own = own.filter(pl.col(ORIGINAL).str.strip_chars() != "")
        if own.is_empty() and use == "none":
            raise InputError("There are no pairs to learn from. Leave out --starter none.")
        novelty = 1.0 if use == "answer" else _novelty(own, prompts)
        is_wide = novelty > 0.5 and len(own) > 0 and len(prompts) >= MANY_PROMPTS
        return cls(
            rows=own.with_columns(pl.lit(1.0).alias(WEIGHT)),
            prompts=sorted(prompts),
            left_out=cleaned.counts | ({CORRECTED: replaced} if replaced else {}),
            novelty=novelty,
            learns=use != "none",
            open=use == "answer" or (use == "auto" and is_wide),
        )

    @classmethod
    def from_starter(cls, folder: Path) -> "TrainingSet":
        pairs, prompts = starter.pairs(folder), starter.prompts(folder)
        rows = pairs.with_columns(starter.mix_weights(folder).alias(WEIGHT))
        return cls(rows=rows, prompts=sorted({*pairs[PROMPT], *prompts[PROMPT]}))

    @property
    def prompt_counts(self) -> np.ndarray:
        """How often each prompt is taken to be asked for, of shape (prompts,)."""
        ids = prompt_ids(self.rows[PROMPT], self.prompts)
        weights = self.rows[WEIGHT].cast(pl.Float64).to_numpy()
        return _UNPAIRED + np.bincount(ids, weights, len(self.prompts))

    @property
    def snippets(self) -> pl.DataFrame:
        return self.rows.select(pl.col(ORIGINAL, REWRITTEN).str.head(SNIPPET))


def _bare(cleaned: Cleaned) -> pl.DataFrame:
    """The kept rows, with their prompts as `learned_prompts` gives them. Raises if none is kept."""
    if cleaned.kept.is_empty():
        report = ", ".join(str(cleaned).splitlines())
        raise InputError(
            f"No row is usable ({report}). Give rows with a prompt and a changed text."
        )
    return cleaned.kept.with_columns(learned_prompts(cleaned.kept))


def learned_prompts(rows: pl.DataFrame) -> pl.Series:
    """Each row's prompt as the bank answers with it: normalized, and without a quoted original."""
    texts = rows.select(PROMPT, ORIGINAL).iter_rows()
    prompts = [bare_prompt(normalize(prompt), normalize(original)) for prompt, original in texts]
    return pl.Series(PROMPT, prompts, pl.String)


def corrected(rows: pl.DataFrame) -> pl.Series:
    """A mask of the rows whose pair comes again further down, with another prompt."""
    texts = rows.select(ORIGINAL, REWRITTEN, PROMPT).iter_rows()
    keys = [
        (hash((normalize(a), normalize(b))) if a and b else None, normalize(p)) for a, b, p in texts
    ]
    latest = {pair: prompt for pair, prompt in keys if not is_null(prompt)}
    marks = [pair is not None and latest.get(pair, prompt) != prompt for pair, prompt in keys]
    return pl.Series(marks, dtype=pl.Boolean)


def _novelty(own: pl.DataFrame, prompts: set[str]) -> float:
    """How far to expect prompts that the bank lacks, from 0 to 1.

    Prompts seen only once predict unseen ones (Good-Turing). A short list is taken as complete.
    """
    if sum(map(scorer_reads, prompts)) < max(_FEW_PROMPTS, len(prompts) / 2):
        return 0.0
    if own.is_empty():
        return float(len(prompts) >= MANY_PROMPTS)
    once = int(own[PROMPT].is_unique().sum())
    return min(10 * once / len(own), 1.0)


def prompt_ids(prompts: pl.Series, among: list[str]) -> np.ndarray:
    """Each prompt's position in `among`, or NO_PROMPT if it is absent, of shape (prompts,)."""
    return prompts.replace_strict(
        among, range(len(among)), default=NO_PROMPT, return_dtype=pl.Int64
    ).to_numpy()
