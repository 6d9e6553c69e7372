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
from ...rerank.readable.wording import as_prompt
from ...rerank.shortlists import fetch
from .known_pairs import KnownPairs

_ORIGINAL_FOLDS, _FOLDS = 5, 3
# The most pairs tried in a fold. More would steady the ranker's weights, but slow every build.
_MOST_HELD_OUT = 1_000
_MOST_KEPT = 96  # the most answers that are stored for `bank tune` to try its carriers on


def hold_out(known: KnownPairs, table: Candidates, intent_model: IntentModel) -> list[HeldOut]:
    """Shortlist held-out pairs in folds. Each holds out some originals and a third of the prompts.

    A pair whose prompt is hidden simulates a bank that lacks the true prompt, and any other pair a
    bank that holds it, so a single ranker learns both cases.
    """
    by_original = folds(known.training.rows[ORIGINAL].gather(known.sample), _ORIGINAL_FOLDS)
    by_prompt, found = folds(list(known.prompts.texts), _FOLDS), []
    with task("Cross-validating", _FOLDS) as advance:
        for fold in range(_FOLDS):
            held = by_original == fold
            # A bank that is expected to hold every prompt has none hidden.
            hidden = (by_prompt == fold) & (known.training.novelty > 0.5)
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
    """Fit a head and a pair index to the pairs `kept`, and shortlist prompts for those `tried`.

    Both are 1-D arrays of positions in the sample. `hidden`, of shape (prompts,), marks the
    prompts to treat as unknown.
    """
    training, embedded, ids = known.training, known.embedded.take(tried), known.ids[tried]
    estimates = known.head(kept).predict(embedded, known.differences[tried])
    intents, truths = intent_model.predict(embedded), table.take(ids[:, None])
    shortlists = fetch(embedded, intents, estimates, known.prompts, known.index(kept), hidden)
    is_read = np.array(list(map(scorer_reads, truths.prompts[:, 0])))
    exactness = np.where(is_read & training.open, 1 - 0.9 * training.novelty, 1)
    return HeldOut(shortlists=shortlists, true_ids=ids, truths=truths, exactness=exactness)


@dataclass(frozen=True)
class Judged:
    """How good the answers to held-out pairs were. Each array has a row for each pair."""

    chances: np.ndarray  # the predicted probability of being usable, before calibration
    usable: np.ndarray  # 1 for the true prompt; else the grader's estimate, or 0 in a closed bank
    scores: np.ndarray  # cos³ to the true prompt
    for_score: np.ndarray  # (pairs, signals): what the expected score is predicted from
    carrier_set: (
        CarrierSet  # leaderboard texts for some of them, on which `bank tune` tries endings
    )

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
            as_prompt(*answer, "text")
            for answer in zip(answers.prompts.flat, answers.sources.flat, strict=True)
        ]
        exact = np.array(texts, object) == truths.prompts[:, 0]
        graded = chooser.reranker.grader.predict(answers, truths)[1].ravel() * fusion.open
        scores = np.vecdot(answers.vectors, truths.vectors)[:, 0] ** 3
        # Prompts that the scorer cannot read would all score 1 against each other, so cap them.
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
    """Each text's fold, of shape (texts,). Equal texts fall in the same fold."""
    return np.array([zlib.crc32((text or "").encode()) % count for text in texts])
