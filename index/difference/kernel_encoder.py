"""The pair encoder: a pair's change, as features, through kernel ridge regression."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..intents.table import INTENTS
from ..models.encoders import Encoder
from ..models.scorer import Scorer
from ..text.hashing import stem_buckets
from ..text.pair import Pair
from ..vectors.arithmetic import log_softmax, top, unit
from ..vectors.pca import AXES
from .change import Change
from .features import Features, FeatureScaler
from .kernel_ridge import KernelRegression, Landmarks
from .pair_encoder import NO_PROMPT, AddedWords, Embedding, PromptScores

NOT_ENCODED = np.zeros(0, np.float32)
_SIMILAR = 24  # training pairs that vote; the last have next to no weight


@dataclass(frozen=True, kw_only=True)
class KernelModel:
    """The part of the encoder that is fitted to a bank, and stored with it."""

    scaler: FeatureScaler
    landmarks: Landmarks
    landmark_prompts: np.ndarray  # NO_PROMPT where a landmark's prompt is not an answer
    regression: KernelRegression  # to PCA coordinates, the intents, and the classes' logits
    class_prompts: np.ndarray


@dataclass(frozen=True)
class KernelEncoder:
    model: KernelModel
    scorer: Scorer  # for its static word vectors
    text_encoder: Encoder | None = None  # from `--encoder`

    def embed(self, pairs: Sequence[Pair]) -> list[Embedding]:
        encoded = [encoded_difference(pair, self.text_encoder) for pair in pairs]
        return self.embed_changes(list(map(Change.of, pairs)), encoded)

    def embed_changes(
        self, changes: Sequence[Change], encoded: Sequence[np.ndarray]
    ) -> list[Embedding]:
        vectors = [self.scorer.word_vectors(list(change.added)) for change in changes]
        features = list(map(self.model.scaler.apply, changes, vectors, encoded))
        similarity = self.model.landmarks.similarity(features)
        outputs = self.model.regression(similarity)
        return list(map(self._embedding, changes, vectors, features, similarity, outputs))

    def _embedding(
        self,
        change: Change,
        word_vectors: np.ndarray,
        features: Features,
        similarity: np.ndarray,
        outputs: np.ndarray,
    ) -> Embedding:
        prompts, count = self.model.landmark_prompts, len(change.added)
        weights = np.fromiter(change.added.values(), np.float32, count)
        similar = top(np.where(prompts != NO_PROMPT, similarity, -1), _SIMILAR)
        estimate, intents, logits = np.split(outputs, [AXES, AXES + len(INTENTS)])
        classes = log_softmax(logits)
        return Embedding(
            checksum=change.checksum,
            estimate=estimate,
            intents=intents,
            checked=change.checked,
            stated=change.stated,
            unrelated=change.overlap.unrelated(self.scorer) if change.overlap else 0,
            vector=features.dense,
            measures=self.model.scaler.measures(change),
            added=AddedWords(
                stem_buckets(change.added), weights, features.weights[:count], word_vectors
            ),
            original_stems=frozenset(stem_buckets(change.original_words).tolist()),
            similar=PromptScores(prompts[similar], similarity[similar]),
            classes=PromptScores(self.model.class_prompts, classes[:-1]),
            other_class=classes[-1],
            familiarity=float(np.partition(similarity, -min(10, len(similarity)))[-10:].mean()),
        )


def encoded_difference(pair: Pair, encoder: Encoder | None) -> np.ndarray:
    if encoder is None:
        return NOT_ENCODED
    return unit(encoder.encode_whole(pair.rewritten) - encoder.encode_whole(pair.original))
