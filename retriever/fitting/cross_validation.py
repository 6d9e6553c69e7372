"""Held-out pairs, from which the ranker learns its weights and confidence is calibrated."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ...index.columns import ORIGINAL
from ...index.encoder.weights import prompt_space
from ...index.models.scorer import scorer_reads
from ...index.progress import task
from ...index.vectors.arithmetic import unit
from ...index.vectors.string_array import StringArray
from ...rerank.beliefs import Beliefs
from ...rerank.candidates import Candidates
from ...rerank.fusion import Fusion
from ...rerank.intents import IntentModel
from ...rerank.leaderboard.decode import hedged
from ...rerank.leaderboard.tuned_texts import CarrierSet
from ...rerank.ranker import HeldOut, Ranker
from ...rerank.readable.choice import Chooser
from ...rerank.readable.expected_score import score_signals
from ...rerank.readable.wording import in_words
from ...rerank.shortlists import fetch
from .known_pairs import KnownPairs

_ORIGINAL_FOLDS, _FOLDS = 5, 3
_MOST_HELD_OUT = 1_000  # a fold. More steady the ranker's weights, and lengthen every build.
_MOST_KEPT = 96  # answers, for `bank tune` to try its carriers on


def hold_out(known: KnownPairs, table: Candidates, intent_model: IntentModel) -> list[HeldOut]:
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
                found.append(try_pairs(known, table, intent_model, kept, tried, hidden))
            advance(1)
    return found


def try_pairs(
    known: KnownPairs,
    table: Candidates,
    intent_model: IntentModel,
    kept: np.ndarray,
    tried: np.ndarray,
    hidden: np.ndarray | None = None,
) -> HeldOut:
    """Fit to the rows `kept`, and shortlist those `tried`. Both are positions in the sample."""
    training, changes, ids = known.training, known.changes.take(tried), known.ids[tried]
    estimates = known.head(kept).predict(changes, known.differences[tried])
    intents, truths = intent_model.predict(changes), table.take(ids[:, None])
    shortlists = fetch(changes, intents, estimates, known.prompts, known.index(kept), hidden)
    is_read = np.array(list(map(scorer_reads, truths.prompts[:, 0])))
    exactness = np.where(is_read & training.open, 1 - 0.9 * training.novelty, 1)
    return HeldOut(shortlists=shortlists, true_ids=ids, truths=truths, exactness=exactness)


@dataclass(frozen=True)
class Judged:
    """The answers to held-out pairs, an entry each."""

    chances: np.ndarray
    usable: np.ndarray  # by the grader or, in a closed bank, by being the very prompt
    scores: np.ndarray
    for_score: np.ndarray
    carrier_set: CarrierSet  # of some of them

    @classmethod
    def from_folds(
        cls,
        held_out: Sequence[HeldOut],
        ranker: Ranker,
        fusion: Fusion,
        chooser: Chooser,
        table: Candidates,
    ) -> "Judged":
        beliefs = Beliefs.stack([fusion.beliefs(fold.shortlists, ranker) for fold in held_out])
        truths = Candidates.joined(fold.truths for fold in held_out)
        choice = chooser.choose(beliefs, table, fusion.open)
        answers, fused = choice.candidates, choice.lineup.fused
        texts = [
            in_words(*answer, "text")
            for answer in zip(answers.prompts.flat, answers.sources.flat, strict=True)
        ]
        exact = np.array(texts, object) == truths.prompts[:, 0]
        graded = chooser.reranker.grader.predict(answers, truths)[1].ravel() * fusion.open
        scores = np.vecdot(answers.vectors, truths.vectors)[:, 0] ** 3
        # Prompts that the scorer cannot read would score one against each other.
        most = np.where(list(map(scorer_reads, truths.prompts.flat)), 1, 0.4)
        some = slice(None, None, len(texts) // _MOST_KEPT + 1)
        given = [[text] for text in texts[some]]
        prefixes = hedged(given, answers.vectors[some, 0], fused[some], beliefs.ids[some], table)
        return cls(
            chances=choice.chances[:, 0],
            usable=np.where(exact, 1, graded),
            scores=np.where(exact, 1, np.minimum(scores, most)),
            for_score=score_signals(beliefs, choice)[..., 0].T,
            carrier_set=CarrierSet(
                StringArray.from_texts(prefixes), unit(prompt_space().expand(fused[some]))
            ),
        )


def folds(texts: Sequence[str] | pl.Series, count: int) -> np.ndarray:
    return np.array([zlib.crc32((text or "").encode()) % count for text in texts])
