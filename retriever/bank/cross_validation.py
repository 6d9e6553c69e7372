"""Held-out pairs, from which the ranker learns its weights and confidence is calibrated."""

import zlib
from collections.abc import Sequence

import numpy as np
import polars as pl

from ...index.bank.candidates import fetch
from ...index.bank.intent_index import are_kin
from ...index.bank.prompt_index import PromptIndex
from ...index.bank.training_set import OWN
from ...index.difference.kernel_encoder import KernelEncoder
from ...index.difference.pair_encoder import NO_PROMPT
from ...index.intents.table import NO_INTENT
from ...index.models.scorer import scorer_reads
from ...index.tables import ORIGINAL, PROMPT
from ...index.vectors.arithmetic import unit
from ...rerank.confidence import Confidence, confidence_signals
from ...rerank.expected_score import (
    OWN_DOMAIN_SHIFT,
    STARTER_DOMAIN_SHIFT,
    ExpectedScore,
    score_signals,
)
from ...rerank.forest import Forest
from ...rerank.fusion import Belief, Candidates, Fusion
from ...rerank.intents import IntentModel
from ...rerank.profiles import OwnPairs
from ...rerank.ranker import HeldOut
from ...rerank.readable.wording import choose
from ...rerank.signals import measure
from .fit_retrieval import RetrievalFit

FOLDS, _ORIGINAL_FOLDS = 3, 5
_MOST_HELD_OUT = 1_200  # a fold. More steady the ranker's weights, and lengthen every build.
_ENOUGH_OWN = 40  # pairs of a closed bank; with fewer, the starter's help to weigh the signals
_SAME_CHANGE = 0.5  # the cosine from the mean prompt, for a true prompt of no known intent


def hold_out(
    fold: int, retrieval: RetrievalFit, intent_model: IntentModel, own_pairs: OwnPairs
) -> list[HeldOut]:
    """Hold out some originals, and hide a third of the prompts.

    The held-out pairs whose prompt is hidden show a bank that lacks the true prompt, and the rest
    one that holds it, so a single reranker learns both.
    """
    training, sample = retrieval.training, retrieval.sample
    rows = training.rows.select(ORIGINAL, PROMPT, OWN)[sample]
    held = retrieval.is_pair[sample] & (folds(rows[ORIGINAL], _ORIGINAL_FOLDS) == fold)
    unknown = folds(rows[PROMPT], FOLDS) == fold
    hidden = folds(training.answers, FOLDS) == fold
    own = rows[OWN].to_numpy()
    if training.novelty <= 0.5:  # a complete set is met whole
        unknown, hidden = unknown & False, None
    kept = np.flatnonzero(~held & ~unknown)
    tried = np.random.default_rng(fold).permutation(np.flatnonzero(held))
    if not training.open:
        tried = tried[np.argsort(~own[tried], kind="stable")]
        if len(own_pairs.prompts) >= _ENOUGH_OWN:
            tried = tried[own[tried]]
    tried = tried[:_MOST_HELD_OUT].tolist()
    return (
        try_pairs(retrieval, intent_model, own_pairs, kept, tried, hidden)
        if len(kept) and tried
        else []
    )


def try_pairs(
    retrieval: RetrievalFit,
    intent_model: IntentModel,
    own_pairs: OwnPairs,
    kept: np.ndarray,
    tried: list[int],
    hidden: np.ndarray | None = None,
) -> list[HeldOut]:
    """Fit to the rows `kept`, and shortlist those `tried`. Both are positions in the sample."""
    training, sample, prompts = retrieval.training, retrieval.sample, retrieval.prompts
    rows, own = training.rows.select(PROMPT)[sample], retrieval.own[sample]
    forest = Forest.fit(own_pairs.take(np.isin(own_pairs.positions, kept)))
    model, known = retrieval.on_fold(kept)
    embeddings = KernelEncoder(model, retrieval.scorer).embed_changes(
        [retrieval.changes[i] for i in tried], [retrieval.encoded[i] for i in tried]
    )
    shortlists = fetch(embeddings, prompts, known, hidden)
    inexact, targets, held_out = 1 - 0.9 * training.novelty, retrieval.targets, []
    for i, embedding, shortlist in zip(tried, embeddings, shortlists, strict=True):
        intents, true = intent_model(embedding), targets.text_of[sample[i]]
        pair = HeldOut(
            embedding=embedding,
            shortlist=shortlist,
            intents=intents,
            signals=measure(embedding, shortlist, intents, forest),
            true_vector=targets.vectors[true],
            true_id=int(retrieval.answer_ids[sample[i]]),
            true_asks=targets.asks[true],
            exactness=inexact if training.open and scorer_reads(rows[PROMPT][i]) else 1,
            weight=1.0 if own[i] or training.open else 0.02,
            own=bool(own[i]),
        )
        held_out.append(pair)
    return held_out


def calibrate(
    held_out: Sequence[HeldOut], beliefs: Sequence[Belief], prompts: PromptIndex, fusion: Fusion
) -> tuple[Confidence, ExpectedScore]:
    right, scores, for_confidence, for_score = [], [], [], []
    for pair, belief in zip(held_out, beliefs, strict=True):
        answer = choose(belief, prompts, fusion.open)
        exact = pair.true_id != NO_PROMPT and answer.prompts[0] == prompts.texts[pair.true_id]
        right.append(exact or (fusion.open and _names(answer, pair, prompts.pca.mean)))
        score = float(answer.vectors[0] @ pair.true_vector) ** 3
        # Prompts that the scorer cannot read score one against each other, so those go by text.
        scores.append(0.4 if score > 0.999 and not exact and pair.exactness == 1 else score)
        for_confidence.append(confidence_signals(belief, answer, fusion.open))
        for_score.append(score_signals(belief, answer))
    weights = np.array([pair.weight for pair in held_out])
    starter = float(weights @ [not pair.own for pair in held_out] / (weights.sum() + 1e-9))
    shift = starter * STARTER_DOMAIN_SHIFT + (1 - starter) * OWN_DOMAIN_SHIFT * fusion.novelty
    # A closed bank can never answer a starter pair with its very prompt.
    judged = weights * [pair.own or fusion.open for pair in held_out]
    return (
        Confidence.fit(np.array(for_confidence), np.array(right), judged, starter * fusion.open),
        ExpectedScore.fit(np.array(for_score), np.array(scores), weights, shift),
    )


def _names(answer: Candidates, pair: HeldOut, mean: np.ndarray) -> bool:
    if pair.true_asks[0] == NO_INTENT:
        return bool(unit(answer.vectors[0] - mean) @ unit(pair.true_vector - mean) > _SAME_CHANGE)
    return bool(are_kin(answer.asks[0], pair.true_asks))


def folds(texts: Sequence[str] | pl.Series, count: int) -> np.ndarray:
    return np.array([zlib.crc32((text or "").encode()) % count for text in texts])
