"""Held-out pairs, from which the ranker learns its weights and confidence is calibrated."""

import zlib
from collections.abc import Sequence

import numpy as np
import polars as pl

from ...index.bank.candidates import fetch
from ...index.bank.prompt_index import PromptIndex
from ...index.bank.training_set import OWN
from ...index.difference.kernel_encoder import KernelEncoder
from ...index.models.scorer import scorer_reads
from ...index.tables import ORIGINAL, PROMPT
from ...rerank.confidence import OWN_DOMAIN_SHIFT, STARTER_DOMAIN_SHIFT, Confidence
from ...rerank.fusion import Belief
from ...rerank.ranker import HeldOut
from ...rerank.readable.selection import ranking
from ...rerank.signals import measure
from .fit_retrieval import RetrievalFit

FOLDS, _ORIGINAL_FOLDS = 3, 5
_MOST_HELD_OUT = 1_200  # a fold. More steady the ranker's weights, and lengthen every build.


def hold_out(fold: int, retrieval: RetrievalFit) -> list[HeldOut]:
    """Hold out some originals, and hide a third of the prompts.

    The held-out pairs whose prompt is hidden show a bank that lacks the true prompt, and the rest
    one that holds it, so a single reranker learns both.
    """
    training, sample, prompts = retrieval.training, retrieval.sample, retrieval.prompts
    rows = training.rows.select(ORIGINAL, PROMPT, OWN)[sample]
    held = retrieval.is_pair[sample] & (_folds(rows[ORIGINAL], _ORIGINAL_FOLDS) == fold)
    unknown = _folds(rows[PROMPT], FOLDS) == fold
    hidden = _folds(training.answers, FOLDS) == fold
    own = rows[OWN].to_numpy()
    if training.novelty <= 0.5:  # a complete set is met whole
        unknown, hidden = unknown & False, None
    kept = np.flatnonzero(~held & ~unknown)
    tried = np.random.default_rng(fold).permutation(np.flatnonzero(held))
    if not training.open:
        tried = tried[np.argsort(~own[tried], kind="stable")]
    tried = tried[:_MOST_HELD_OUT].tolist()
    if not len(kept) or not tried:
        return []

    model, known = retrieval.on_sample(kept)
    embeddings = KernelEncoder(model, retrieval.scorer).embed_changes(
        [retrieval.changes[i] for i in tried], [retrieval.encoded[i] for i in tried]
    )
    shortlists = fetch(embeddings, prompts, known, hidden)
    signals = measure(embeddings, shortlists, prompts, known)
    inexact = 1 - 0.9 * training.novelty
    return [
        HeldOut(
            shortlist=shortlist,
            signals=measured,
            true_vector=retrieval.targets.vectors[retrieval.targets.text_of[sample[i]]],
            true_id=int(retrieval.answer_ids[sample[i]]),
            exactness=inexact if training.open and scorer_reads(rows[PROMPT][i]) else 1,
            weight=1.0 if own[i] or training.open else 0.02,
            domain_shift=OWN_DOMAIN_SHIFT * training.novelty if own[i] else STARTER_DOMAIN_SHIFT,
        )
        for i, shortlist, measured in zip(tried, shortlists, signals, strict=True)
    ]


def calibrate(
    held_out: Sequence[HeldOut], beliefs: Sequence[Belief], prompts: PromptIndex, is_open: bool
) -> Confidence:
    answers = [(belief, int(ranking(belief, is_open)[0])) for belief in beliefs]
    scores = [
        _score(pair, prompts, pair.shortlist.ids[best])
        for pair, (_, best) in zip(held_out, answers, strict=True)
    ]
    weights = np.array([pair.weight for pair in held_out])
    shift = float(weights @ [pair.domain_shift for pair in held_out] / (weights.sum() + 1e-9))
    constant = [_score(pair, prompts, prompts.medoid) for pair in held_out]
    baseline = float((weights @ constant + 0.55) / (weights.sum() + 1)) - shift / 2
    return Confidence.fit(answers, np.array(scores), weights, baseline, shift)


def _score(pair: HeldOut, prompts: PromptIndex, answer: int) -> float:
    """Prompts that the scorer cannot read score one against each other, so those go by text."""
    score = float(prompts.vectors[answer] @ pair.true_vector) ** 3
    return 0.4 if score > 0.999 and answer != pair.true_id and pair.exactness == 1 else score


def _folds(texts: Sequence[str] | pl.Series, count: int) -> np.ndarray:
    return np.array([zlib.crc32((text or "").encode()) % count for text in texts])
