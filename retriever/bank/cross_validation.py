"""Held-out pairs, from which the ranker learns its weights and confidence is calibrated."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ...index.bank.candidates import fetch
from ...index.models.scorer import scorer_reads
from ...index.progress import task
from ...index.tables import ORIGINAL
from ...rerank.candidates import Candidates
from ...rerank.expected_score import score_signals
from ...rerank.fusion import Belief, Fusion
from ...rerank.intents import IntentModel
from ...rerank.ranker import HeldOut, Ranker
from ...rerank.readable.choice import Chooser
from ...rerank.readable.grader import USABLE
from ...rerank.signals import measure
from .known_pairs import KnownPairs

_ORIGINAL_FOLDS, _FOLDS = 5, 3
_MOST_HELD_OUT = 1_000  # a fold. More steady the ranker's weights, and lengthen every build.
_MOST_KEPT = 96  # answers, for `bank tune` to try its carriers on


def hold_out(known: KnownPairs, intent_model: IntentModel) -> list[HeldOut]:
    """Each fold holds out some originals, and hides a third of the prompts.

    The held-out pairs whose prompt is hidden show a bank that lacks the true prompt, and the rest
    one that holds it, so a single ranker learns both.
    """
    by_original = folds(known.training.rows[ORIGINAL].gather(known.sample), _ORIGINAL_FOLDS)
    by_prompt, found = folds(list(known.prompts.texts), _FOLDS), []
    with task("Cross-validating", _FOLDS) as advance:
        for fold in range(_FOLDS):
            held = by_original == fold
            hidden = (by_prompt == fold) & (known.training.novelty > 0.5)  # a complete set stays so
            kept = np.flatnonzero(~held & ~hidden[known.ids])
            tried = np.random.default_rng(fold).permutation(np.flatnonzero(held))[:_MOST_HELD_OUT]
            if len(kept) and len(tried):
                found.append(try_pairs(known, intent_model, kept, tried, hidden))
            advance(1)
    return found


def try_pairs(
    known: KnownPairs,
    intent_model: IntentModel,
    kept: np.ndarray,
    tried: np.ndarray,
    hidden: np.ndarray | None = None,
) -> HeldOut:
    """Fit to the rows `kept`, and shortlist those `tried`. Both are positions in the sample."""
    training, changes, ids = known.training, known.changes.take(tried), known.ids[tried]
    estimates = known.head(kept).predict(changes, known.differences[tried])
    shortlists = fetch(changes, estimates, known.prompts, known.index(kept), hidden)
    intents, truths = intent_model.predict(changes), Candidates.from_bank(known.prompts, ids)
    is_read = np.array(list(map(scorer_reads, truths.prompts)))
    return HeldOut(
        changes=changes,
        estimates=estimates,
        intents=intents,
        shortlists=shortlists,
        signals=measure(changes, estimates, intents, shortlists),
        true_ids=ids,
        truths=truths,
        exactness=np.where(is_read & training.open, 1 - 0.9 * training.novelty, 1),
    )


def beliefs(
    held_out: Sequence[HeldOut], ranker: Ranker, fusion: Fusion
) -> Iterator[tuple[Belief, Candidates]]:
    """Each held-out pair's belief, and its true prompt."""
    for fold in held_out:
        ranked = ranker.predict(fold.shortlists, fold.signals)
        found = fusion.beliefs(fold.changes, fold.estimates, fold.intents, fold.shortlists, ranked)
        for row, belief in enumerate(found):
            yield belief, fold.truths.take(np.array([row]))


@dataclass(frozen=True)
class Judged:
    """The answers to held-out pairs, an entry each."""

    answered: list[tuple[Belief, Candidates]]  # some of them
    chances: np.ndarray
    usable: np.ndarray  # by the grader or, in a closed bank, by being the very prompt
    scores: np.ndarray
    for_score: np.ndarray

    @classmethod
    def from_folds(
        cls, held_out: Sequence[HeldOut], ranker: Ranker, fusion: Fusion, chooser: Chooser
    ) -> "Judged":
        answered, rows, count = [], [], sum(len(fold.changes) for fold in held_out)
        with task("Calibrating", count) as advance:
            for row, (belief, truth) in enumerate(beliefs(held_out, ranker, fusion)):
                answer, chances = chooser.choose(belief, fusion.open)
                usable = exact = answer.prompts[0] == truth.prompts[0]
                if fusion.open and not exact:
                    usable = chooser.reranker.grader.predict(answer, truth)[0, 0, USABLE]
                score = float(answer.vectors[0] @ truth.vectors[0]) ** 3
                if not (exact or scorer_reads(truth.prompts[0])):
                    score = min(score, 0.4)  # such prompts would score one against each other
                if row % (count // _MOST_KEPT + 1) == 0:
                    answered.append((belief, answer))
                rows.append((chances[0], float(usable), score, score_signals(belief, answer)[0]))
                advance(1)
        return cls(answered, *map(np.array, zip(*rows, strict=True)))


def folds(texts: Sequence[str] | pl.Series, count: int) -> np.ndarray:
    return np.array([zlib.crc32((text or "").encode()) % count for text in texts])
