"""Everything that is fitted to a bank, and the one function that fits it."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from ...index import starter
from ...index.bank import text_vectors
from ...index.bank.intent_index import IntentIndex, names_kinds, padded
from ...index.bank.pair_index import KnownRows, PairIndex
from ...index.bank.prompt_index import PromptIndex
from ...index.bank.training_set import MANY_PROMPTS, TrainingSet, prompt_ids
from ...index.difference.kernel_encoder import KernelModel
from ...index.difference.kernel_ridge import KernelMap
from ...index.intents.asked import asked
from ...index.models.encoders import Encoder
from ...index.models.scorer import Scorer
from ...index.progress import task
from ...index.tables import PROMPT
from ...index.vectors.arithmetic import unit
from ...index.vectors.pca import AXES, PCA
from ...rerank.confidence import UNCALIBRATED, Confidence
from ...rerank.expected_score import OWN_DOMAIN_SHIFT, ExpectedScore
from ...rerank.foreign import Typicality
from ...rerank.forest import Forest
from ...rerank.fusion import Fusion
from ...rerank.intents import IntentModel
from ...rerank.leaderboard.tuned_texts import CarrierSet
from ...rerank.leaderboard.word_effects import WordEffects
from ...rerank.profiles import OwnPairs
from ...rerank.ranker import Ranker
from .cross_validation import Judged, hold_out
from .fit_retrieval import KernelFit, RetrievalFit, Start, kernel_model, read_changes, sample_of
from .pretrained import FIT_VERSION, Pretrained

# How firmly confidence stays where it starts, in held-out pairs. An open bank answers much as the
# starter bank does, whose calibration rests on thousands.
_CLOSED_PULL, _OPEN_PULL = 2, 300
_FEWEST_CARRIED = 16  # held-out pairs, for `bank tune` to use the bank's own


@dataclass(frozen=True, kw_only=True)
class Fitted:
    """A bank's derived part, in the order in which the pipeline uses it."""

    encoder: KernelModel
    prompts: PromptIndex
    pairs: PairIndex
    intents: IntentModel
    forest: Forest
    ranker: Ranker
    fusion: Fusion
    confidence: Confidence
    expected_score: ExpectedScore
    effects: WordEffects
    carrier_set: CarrierSet
    own_pairs: int
    own_prompts: int
    left_out: dict[str, int]  # rows not learned from, by reason


def fit(
    training: TrainingSet, base: Pretrained, scorer: Scorer, encoder: Encoder | None, cache: Path
) -> Fitted:
    """Only the bank's own rows are read. `cache` keeps their vectors from one fit to the next."""
    with task("Fitting the bank"):
        prompts, start = begin(training, base, scorer, cache)
        nothing, is_wide = OwnPairs.none(), len(training.prompts) >= MANY_PROMPTS
        fitted = Fitted(
            encoder=kernel_model(start.scaler, start.map),
            prompts=prompts,
            pairs=PairIndex.of(KnownRows.none(), len(prompts)),
            intents=base.intents,
            forest=Forest.fit(nothing),
            ranker=base.ranker,
            fusion=Fusion(training.novelty, training.open, Typicality.fit(nothing)),
            confidence=base.confidence if training.open else UNCALIBRATED,
            expected_score=base.expected_score,
            effects=WordEffects.fit(list(prompts.texts), prompts.vectors)
            if is_wide
            else base.effects,
            carrier_set=base.carrier_set,
            own_pairs=len(training.rows),
            own_prompts=len(training.prompts),
            left_out=training.left_out,
        )
        if len(training.rows):
            return _learned(fitted, read(training, prompts, start, scorer, encoder, cache))
        return replace(fitted, pairs=PairIndex.of(start.known or KnownRows.none(), len(prompts)))


def _learned(fitted: Fitted, retrieval: RetrievalFit) -> Fitted:
    """Add what the bank's pairs teach."""
    kernel = retrieval.on_all_rows()
    own = own_pairs(kernel, fitted.intents)
    fusion = replace(fitted.fusion, typicality=Typicality.fit(own))
    fitted = replace(
        fitted, encoder=kernel.model(), pairs=kernel.index(), forest=Forest.fit(own), fusion=fusion
    )
    del kernel
    if not (held_out := hold_out(retrieval, fitted.intents, own)):
        return fitted
    ranker = fitted.ranker.fit(held_out)
    judged, pull = Judged.of(held_out, ranker, fusion), _OPEN_PULL if fusion.open else _CLOSED_PULL
    shift = OWN_DOMAIN_SHIFT * fusion.novelty
    if len(judged.answered) >= _FEWEST_CARRIED:
        fitted = replace(fitted, carrier_set=CarrierSet.of(judged.answered))
    return replace(
        fitted,
        ranker=ranker,
        confidence=fitted.confidence.fit(judged.for_confidence, judged.right, pull),
        expected_score=fitted.expected_score.fit(judged.for_score, judged.scores, shift),
    )


def begin(
    training: TrainingSet, base: Pretrained, scorer: Scorer, cache: Path
) -> tuple[PromptIndex, Start]:
    """The bank's prompts, and the starter bank's part of its encoder and of its pairs."""
    text, own = TrainingSet.of_starter(starter.FOLDER), training.prompts
    texts = sorted(set(own + text.prompts if training.learns else own))
    ids, own_ids = (prompt_ids(pl.Series(p, dtype=pl.String), texts) for p in (text.prompts, own))
    vectors, weights = np.zeros((len(texts), 768), np.float32), np.zeros(len(texts))
    asks, details = padded([[]] * len(texts)), np.zeros(len(texts), np.float32)
    if training.learns:
        vectors[ids], weights[ids] = unit(base.vectors.restored()), text.prompt_weights
        asks[ids], details[ids] = base.asks, base.details
    read = list(map(asked, own))
    if own:
        vectors[own_ids] = text_vectors.of_prompts(own, scorer, cache)
        weights[own_ids] += training.prompt_weights
        asks[own_ids] = padded([prompt.intents for prompt in read])
        details[own_ids] = [prompt.details for prompt in read]
    pca = PCA.fit(vectors, weights) if own else base.pca
    answers = np.arange(len(texts)) if training.open else own_ids
    intents = IntentIndex(
        asks=asks[answers],
        details=details[answers],
        wording_vectors=unit(base.wording_vectors.restored())[: None if training.open else 0],
        names_kinds=names_kinds(read),
    )
    prompts = PromptIndex.of(
        texts if training.open else own, vectors[answers], pca, intents, scorer
    )
    known = base.known(text, ids) if training.open else None
    return prompts, Start(
        base.scaler, base.map(pca) if training.learns else KernelMap.blank(), known
    )


def read(
    training: TrainingSet,
    prompts: PromptIndex,
    start: Start,
    scorer: Scorer,
    encoder: Encoder | None,
    cache: Path,
) -> RetrievalFit:
    encode = partial(text_vectors.of_pairs, encoder=encoder, cache=cache, version=FIT_VERSION)
    changes, pairs = read_changes(training, sample_of(training))
    encoded, ids = encode(pairs), prompt_ids(training.rows[PROMPT], list(prompts.texts))
    start = replace(start, map=start.map.widened(encoded.shape[1]))
    return RetrievalFit(training, ids, prompts, start, scorer, encode, changes, encoded)


def own_pairs(kernel: KernelFit, model: IntentModel) -> OwnPairs:
    """An open bank has no use for them, since it answers with any prompt."""
    whole = kernel.whole
    if whole.training.open:
        return OwnPairs.none()
    intents = model.probabilities(kernel.left_out()[:, AXES:], [c.checked for c in whole.changes])
    return OwnPairs(np.arange(len(intents)), kernel.labels, whole.described.measures, intents)
