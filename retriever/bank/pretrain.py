"""Learn from the starter bank's text. scripts/pretrain runs this, to make the file that ships."""

from functools import partial

import numpy as np

from ...index import starter
from ...index.bank import derived, text_vectors
from ...index.bank.intent_index import IntentIndex, padded, wording_texts
from ...index.bank.prompt_index import PromptIndex
from ...index.bank.training_set import TrainingSet, prompt_ids
from ...index.difference.features import FeatureScaler
from ...index.difference.kernel_encoder import encoded_differences
from ...index.difference.kernel_ridge import KernelMap
from ...index.files import cache_folder
from ...index.intents.asked import asked
from ...index.models.scorer import Scorer
from ...index.progress import log
from ...index.tables import ORIGINAL, PROMPT
from ...index.vectors.pca import AXES, PCA
from ...index.vectors.rounded import Rounded
from ...index.vectors.sparse import Sparse
from ...rerank.confidence import UNCALIBRATED
from ...rerank.expected_score import STARTER_DOMAIN_SHIFT, UNFITTED
from ...rerank.foreign import Typicality
from ...rerank.fusion import Fusion
from ...rerank.intents import IntentModel
from ...rerank.leaderboard.tuned_texts import CarrierSet
from ...rerank.leaderboard.word_effects import WordEffects
from ...rerank.profiles import OwnPairs
from ...rerank.ranker import PRIOR, Ranker
from .cross_validation import ORIGINAL_FOLDS, Judged, folds, hold_out
from .fit_retrieval import RetrievalFit, Start, read_changes, sample_of
from .pretrained import Pretrained, shipped_file, source_digest

_WORD_STEP = 256  # words' weights are rounded to such parts, so that they compress


def pretrained(scorer: Scorer) -> Pretrained:
    """What ships or, where the starter bank's text was edited, the same learned afresh."""
    cached = cache_folder() / "pretrained.npz"
    for file in (shipped_file(), cached):
        if (found := derived.load_archive(file, Pretrained)) and found.source == source_digest():
            return found
    log.info("The starter bank's text has changed. Learning it takes some minutes.")
    found = pretrain(scorer)
    derived.save_archive(cached, found)
    return found


def pretrain(scorer: Scorer) -> Pretrained:
    training = TrainingSet.of_starter(starter.FOLDER)
    retrieval = _prepare(training, scorer)
    prompts, nothing = retrieval.prompts, OwnPairs.none()
    fitted, intents = retrieval.on_all_rows(), _intent_model(retrieval)
    held_out = hold_out(retrieval, intents, nothing)
    ranker = Ranker(PRIOR).fit(held_out)
    judged = Judged.of(held_out, ranker, Fusion(1.0, True, Typicality.fit(nothing)))
    return Pretrained(
        source=source_digest(),
        vectors=Rounded.of(prompts.vectors),
        asks=prompts.intents.asks,
        details=prompts.intents.details,
        stems=_compact(fitted.known.stems),
        wording_vectors=Rounded.of(prompts.intents.wording_vectors),
        pca=prompts.pca,
        keys=Rounded.of(fitted.known.keys),
        checksums=fitted.known.checksums,
        scaler=retrieval.start.scaler,
        landmark_words=_compact(fitted.map.landmarks.words),
        landmarks=fitted.map.landmarks.dense.astype(np.float16),
        dual=fitted.map.dual.astype(np.float16),
        intents=intents,
        ranker=ranker,
        confidence=UNCALIBRATED.fit(judged.for_confidence, judged.right, 2).for_strangers(),
        expected_score=UNFITTED.fit(judged.for_score, judged.scores, STARTER_DOMAIN_SHIFT),
        effects=WordEffects.fit(training.prompts, prompts.vectors),
        carrier_set=CarrierSet.of(judged.answered),
    )


def _prepare(training: TrainingSet, scorer: Scorer) -> RetrievalFit:
    texts, read = training.prompts, list(map(asked, training.prompts))
    vectors, wordings = (
        text_vectors.of_prompts(some, scorer, cache_folder()) for some in (texts, wording_texts())
    )
    intents = IntentIndex(
        asks=padded([prompt.intents for prompt in read]),
        details=np.array([prompt.details for prompt in read], np.float32),
        wording_vectors=wordings,
        names_kinds=True,
    )
    pca = PCA.fit(vectors, training.prompt_weights)
    prompts = PromptIndex.of(texts, vectors, pca, intents, scorer)
    changes, pairs = read_changes(training, sample_of(training))
    start = Start(FeatureScaler.fit(changes, scorer), KernelMap.blank(), None)
    encode, ids = (
        partial(encoded_differences, encoder=None),
        prompt_ids(training.rows[PROMPT], texts),
    )
    return RetrievalFit(training, ids, prompts, start, scorer, encode, changes, encode(pairs))


def _intent_model(retrieval: RetrievalFit) -> IntentModel:
    """From each pair's estimate by a fold that never saw its original."""
    sample, features = retrieval.sample, retrieval.described.features
    pairs, targets = retrieval.training.is_pair[sample], retrieval.targets(sample)
    by_original = folds(retrieval.training.rows[ORIGINAL].gather(sample), ORIGINAL_FOLDS)
    estimates = np.zeros_like(targets)
    for fold in range(ORIGINAL_FOLDS):
        held = pairs & (by_original == fold)
        fitted = retrieval.on_fold(np.flatnonzero(~held))
        estimates[held] = fitted.map(features.take(np.flatnonzero(held)))
    checked = [change.checked for change in retrieval.changes if change.is_pair]
    return IntentModel.fit(estimates[pairs, AXES:], checked, targets[pairs, AXES:])


def _compact(words: Sparse) -> Sparse:
    values = np.rint(words.values * _WORD_STEP) / _WORD_STEP
    return Sparse(words.rows.astype(np.int32), words.columns.astype(np.int32), values)


def ship() -> None:
    derived.save_archive(shipped_file(), pretrain(Scorer("cpu")))
