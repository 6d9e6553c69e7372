"""Held-out pairs, from which the ranker learns its weights and confidence is calibrated."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ...index.bank.candidates import fetch
from ...index.bank.intent_index import are_kin
from ...index.bank.prompt_index import PromptIndex
from ...index.difference.kernel_encoder import KernelEncoder
from ...index.intents.table import NO_INTENT
from ...index.models.scorer import scorer_reads
from ...index.progress import task
from ...index.tables import ORIGINAL, PROMPT
from ...index.vectors.arithmetic import unit
from ...rerank.confidence import confidence_signals
from ...rerank.expected_score import score_signals
from ...rerank.forest import Forest
from ...rerank.fusion import Belief, Candidates, Fusion
from ...rerank.intents import IntentModel
from ...rerank.profiles import OwnPairs
from ...rerank.ranker import HeldOut, Ranker
from ...rerank.readable.wording import choose
from ...rerank.signals import measure
from .fit_retrieval import RetrievalFit

ORIGINAL_FOLDS, _FOLDS = 5, 3
_MOST_HELD_OUT = 1_200  # a fold. More steady the ranker's weights, and lengthen every build.
_SAME_CHANGE = 0.5  # the cosine from the mean prompt, for a true prompt of no known intent


def hold_out(retrieval: RetrievalFit, intent_model: IntentModel, own: OwnPairs) -> list[HeldOut]:
    """Each fold holds out some originals, and hides a third of the prompts.

    The held-out pairs whose prompt is hidden show a bank that lacks the true prompt, and the rest
    one that holds it, so a single reranker learns both.
    """
    training, sample, prompts = retrieval.training, retrieval.sample, retrieval.prompts
    by_original = folds(training.rows[ORIGINAL].gather(sample), ORIGINAL_FOLDS)
    by_prompt, found = folds(list(prompts.texts), _FOLDS), []
    with task("Cross-validating", _FOLDS) as advance:
        for fold in range(_FOLDS):
            held = training.is_pair[sample] & (by_original == fold)
            hidden = (by_prompt == fold) & (training.novelty > 0.5)  # a complete set is met whole
            kept = np.flatnonzero(~held & ~hidden[retrieval.ids[sample]])
            tried = np.random.default_rng(fold).permutation(np.flatnonzero(held))[:_MOST_HELD_OUT]
            if len(kept) and len(tried):
                found.append(try_pairs(retrieval, intent_model, own, kept, tried, hidden))
            advance(1)
    return found


def try_pairs(
    retrieval: RetrievalFit,
    intent_model: IntentModel,
    own: OwnPairs,
    kept: np.ndarray,
    tried: np.ndarray,
    hidden: np.ndarray | None = None,
) -> HeldOut:
    """Fit to the rows `kept`, and shortlist those `tried`. Both are positions in the sample."""
    training, rows, fitted = retrieval.training, retrieval.sample[tried], retrieval.on_fold(kept)
    forest = Forest.fit(own.take(np.isin(own.positions, kept)))
    encoder = KernelEncoder(fitted.model(), retrieval.scorer)
    embeddings = encoder.embed_changes(*retrieval.describe(tried))
    shortlists = fetch(embeddings, retrieval.prompts, fitted.index(), hidden)
    intents = intent_model(embeddings)
    is_read = np.array(list(map(scorer_reads, training.rows[PROMPT].gather(rows))))
    return HeldOut(
        embeddings=embeddings,
        shortlists=shortlists,
        intents=intents,
        signals=measure(embeddings, shortlists, intents, forest),
        true_ids=retrieval.ids[rows],
        exactness=np.where(is_read & training.open, 1 - 0.9 * training.novelty, 1),
    )


@dataclass(frozen=True)
class Judged:
    """The answers to held-out pairs, an entry each."""

    answered: list[tuple[Belief, Candidates]]
    right: np.ndarray
    scores: np.ndarray
    for_confidence: np.ndarray
    for_score: np.ndarray

    @classmethod
    def of(cls, held_out: Sequence[HeldOut], ranker: Ranker, fusion: Fusion) -> "Judged":
        answered, rows = [], []
        for fold in held_out:
            lists, prompts = fold.shortlists, fold.shortlists.prompts
            found = fusion(fold.embeddings, lists, fold.intents, ranker(lists, fold.signals))
            for belief, true, exactness in zip(found, fold.true_ids, fold.exactness, strict=True):
                answer = choose(belief, prompts, fusion.open)
                exact = answer.prompts[0] == prompts.texts[true]
                score = float(answer.vectors[0] @ prompts.vectors[true]) ** 3
                # Prompts that the scorer cannot read score one against each other.
                is_blind = score > 0.999 and not exact and exactness == 1
                answered.append((belief, answer))
                rows.append(
                    (
                        exact or (fusion.open and _names(answer, true, prompts)),
                        0.4 if is_blind else score,
                        confidence_signals(belief, answer, fusion.open)[0],
                        score_signals(belief, answer)[0],
                    )
                )
        return cls(answered, *map(np.array, zip(*rows, strict=True)))


def _names(answer: Candidates, true: int, prompts: PromptIndex) -> bool:
    asks, mean = prompts.intents.asks[true], prompts.pca.mean
    if asks[0] == NO_INTENT:
        likeness = unit(answer.vectors[0] - mean) @ unit(prompts.vectors[true] - mean)
        return bool(likeness > _SAME_CHANGE)
    return bool(are_kin(answer.asks[0], asks))


def folds(texts: Sequence[str] | pl.Series, count: int) -> np.ndarray:
    return np.array([zlib.crc32((text or "").encode()) % count for text in texts])
