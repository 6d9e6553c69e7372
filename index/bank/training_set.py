"""What a bank learns from: its own rows, cleaned, and the starter bank's."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from .. import starter
from ..difference.pair_encoder import NO_PROMPT
from ..errors import InputError
from ..models.scorer import scorer_reads
from ..tables import ORIGINAL, PROMPT, REWRITTEN
from ..tables.cleaning import Cleaned, bare_prompt, clean
from ..text.pair import normalize
from ..text.refusal import is_null
from .source import StarterUse

OWN, CUES, WEIGHT, ROW = "own", "cues", "weight", "row"
CORRECTED = "corrected by a later row"
_FEW_PROMPTS, MANY_PROMPTS = 20, 200
# Of a list of cue words, against a pair. More reaches rare prompts, at the cost of common ones.
# Tuned with `bench quality` on the dev files.
CUE_WEIGHT = 0.3


@dataclass(frozen=True)
class TrainingSet:
    rows: pl.DataFrame  # pairs and lists of cue words, each with a prompt and a weight
    answers: list[str]  # sorted
    own_prompts: frozenset[str]
    left_out: dict[str, int]  # of the user's rows, by reason
    novelty: float  # from 0 to 1: how far to expect prompts that the bank lacks
    open: bool  # whether answers may come from outside the bank's own prompts

    @classmethod
    def gather(cls, rows: pl.DataFrame | None, use: StarterUse, text: Path) -> "TrainingSet":
        """`rows` is None for the starter bank itself, whose files are in `text`."""
        parts, answers, left_out, novelty = [], set(), {}, 1.0
        if rows is not None:
            current = rows.select(ORIGINAL, REWRITTEN, PROMPT).with_row_index(ROW)
            current = current.filter(~corrected(rows))
            cleaned = clean(current, junk=False)
            left_out = cleaned.counts | ({CORRECTED: n} if (n := len(rows) - len(current)) else {})
            own = _bare(cleaned)
            answers = set(own[PROMPT])
            own = own.filter(pl.col(ORIGINAL).str.strip_chars() != "")
            if own.is_empty() and use == "none":
                raise InputError("There are no pairs to learn from. Leave out --starter none.")
            parts.append(own.with_columns(pl.lit(True).alias(OWN)))
            novelty = 1.0 if use == "answer" else _novelty(own, answers)
            if use == "auto":
                wide = novelty > 0.5 and len(own) and len(answers) >= MANY_PROMPTS
                use = "answer" if wide else "learn"
        own_prompts = frozenset(answers)
        if use != "none":
            pairs, prompts = starter.pairs(text), starter.prompts(text)
            parts += [pairs, prompts.filter(pl.col(CUES) != "")]
            if use == "answer":
                answers |= {*pairs[PROMPT], *prompts[PROMPT]}
        blank = pl.DataFrame(schema={OWN: pl.Boolean, CUES: pl.String})
        training = pl.concat([blank, *parts], how="diagonal").with_columns(
            pl.col(OWN).fill_null(False)
        )
        # A prompt with many pairs counts for more, but not in proportion.
        kind = pl.when(pl.col(CUES).is_null()).then(1.0).otherwise(CUE_WEIGHT)
        weight = kind / pl.len().over(PROMPT, OWN).sqrt()
        training = training.with_columns(weight.cast(pl.Float32).alias(WEIGHT))
        return cls(training, sorted(answers), own_prompts, left_out, novelty, use == "answer")


def _bare(cleaned: Cleaned) -> pl.DataFrame:
    if cleaned.kept.is_empty():
        report = ", ".join(str(cleaned).splitlines())
        raise InputError(
            f"No row is usable ({report}). Give rows with a prompt and a changed text."
        )
    return cleaned.kept.with_columns(learned_prompts(cleaned.kept))


def learned_prompts(rows: pl.DataFrame) -> pl.Series:
    """Each row's prompt as the bank answers with it."""
    texts = rows.select(PROMPT, ORIGINAL).iter_rows()
    prompts = [bare_prompt(normalize(prompt), normalize(original)) for prompt, original in texts]
    return pl.Series(PROMPT, prompts, pl.String)


def corrected(rows: pl.DataFrame) -> pl.Series:
    """Marks the rows whose pair stands again further down, under another prompt."""
    texts = rows.select(ORIGINAL, REWRITTEN, PROMPT).iter_rows()
    keys = [
        (hash((normalize(a), normalize(b))) if a and b else None, normalize(p)) for a, b, p in texts
    ]
    latest = {pair: prompt for pair, prompt in keys if not is_null(prompt)}
    marks = [pair is not None and latest.get(pair, prompt) != prompt for pair, prompt in keys]
    return pl.Series(marks, dtype=pl.Boolean)


def _novelty(own: pl.DataFrame, prompts: set[str]) -> float:
    """Prompts seen once foretell unseen ones (Good-Turing). A short list is taken as complete."""
    if sum(map(scorer_reads, prompts)) < max(_FEW_PROMPTS, len(prompts) / 2):
        return 0.0
    if own.is_empty():
        return float(len(prompts) >= MANY_PROMPTS)
    once = int(own[PROMPT].is_unique().sum())
    return min(10 * once / len(own), 1.0)


def prompt_ids(prompts: pl.Series, among: list[str]) -> np.ndarray:
    return prompts.replace_strict(among, range(len(among)), default=NO_PROMPT).to_numpy()
