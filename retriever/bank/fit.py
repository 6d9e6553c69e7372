"""Everything that is fitted to a bank, and the one function that fits it."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from ...index.bank import text_vectors
from ...index.bank.intent_index import IntentIndex, padded, wording_texts
from ...index.bank.pair_index import PairIndex
from ...index.bank.prompt_index import PromptIndex
from ...index.bank.training_set import OWN, WEIGHT, TrainingSet, prompt_ids
from ...index.difference.kernel_encoder import KernelModel
from ...index.intents.asked import asked
from ...index.models.encoders import Encoder
from ...index.models.scorer import Scorer
from ...index.progress import task
from ...index.tables import PROMPT
from ...index.vectors.pca import PCA
from ...rerank.confidence import Confidence
from ...rerank.expected_score import ExpectedScore
from ...rerank.foreign import Typicality
from ...rerank.forest import Forest
from ...rerank.fusion import Fusion
from ...rerank.intents import IntentModel
from ...rerank.leaderboard.tuned_texts import CarrierSet
from ...rerank.leaderboard.word_effects import WordEffects
from ...rerank.ranker import Ranker
from .cross_validation import FOLDS, calibrate, hold_out
from .fit_retrieval import RetrievalFit, Targets

# Raise it when the same rows would be fitted differently: stored banks then fit themselves again.
# tests/retriever/bank/test_fit_version.py fails until you do.
FIT_VERSION = 6

_CARRIER_PAIRS = 96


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


def fit(training: TrainingSet, scorer: Scorer, encoder: Encoder | None, cache: Path) -> Fitted:
    """The folder `cache` keeps the vectors of the user's own texts from one fit to the next."""
    with task("Fitting the bank", FOLDS + 3) as advance:
        retrieval = prepare(training, scorer, encoder, cache)
        advance(1)
        model, pairs, intent_model, own = retrieval.on_all_rows()
        advance(2)
        held_out = []
        for fold in range(FOLDS):
            held_out += hold_out(fold, retrieval, intent_model, own)
            advance(1)

    prompts = retrieval.prompts
    ranker, fusion = (
        Ranker.fit(held_out, prompts.pca.mean),
        Fusion(training.novelty, training.open, Typicality.fit(own)),
    )
    beliefs = [
        fusion(pair.embedding, pair.shortlist, pair.intents, ranker(pair.shortlist, pair.signals))
        for pair in held_out
    ]
    confidence, expected_score = calibrate(held_out, beliefs, prompts, fusion)
    effects = WordEffects.fit(retrieval.targets.texts, retrieval.targets.vectors)
    heaviest = np.argsort([-pair.weight for pair in held_out], kind="stable")
    return Fitted(
        encoder=model,
        prompts=prompts,
        pairs=pairs,
        intents=intent_model,
        forest=Forest.fit(own),
        ranker=ranker,
        fusion=fusion,
        confidence=confidence,
        expected_score=expected_score,
        effects=effects,
        carrier_set=CarrierSet.of([beliefs[i] for i in heaviest[::7][:_CARRIER_PAIRS]], effects),
        own_pairs=int(training.rows[OWN].sum()),
        own_prompts=len(training.own_prompts),
        left_out=training.left_out,
    )


def prepare(
    training: TrainingSet, scorer: Scorer, encoder: Encoder | None, cache: Path
) -> RetrievalFit:
    """Embed the prompts and read the pairs."""
    rows = training.rows
    texts = sorted({*rows[PROMPT], *training.answers})
    vectors = text_vectors.of_prompts(texts, training.own_prompts, scorer, cache)
    text_of = prompt_ids(rows[PROMPT], texts)
    pca = PCA.fit(vectors, np.bincount(text_of, rows[WEIGHT].to_numpy(), len(texts)))
    answers, read = (
        prompt_ids(pl.Series(training.answers), texts),
        dict(zip(texts, map(asked, texts), strict=True)),
    )
    wordings = wording_texts() if training.open else []
    intents = IntentIndex.of(
        [read[text] for text in training.answers],
        [read[text] for text in training.own_prompts],
        text_vectors.of_prompts(wordings, frozenset(), scorer, cache),
    )
    prompts = PromptIndex.of(training.answers, vectors[answers], pca, intents, scorer)
    encode = partial(text_vectors.of_pairs, encoder=encoder, cache=cache, version=FIT_VERSION)
    asks = padded([prompt.intents for prompt in read.values()])
    details = np.array([prompt.details for prompt in read.values()])
    targets = Targets(texts, vectors, pca.coordinates(vectors), asks, details, text_of)
    return RetrievalFit(training, targets, prompts, scorer, encode)
