"""Pairs to difference embeddings: the first stage of the pipeline."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .change import Change
from .difference import Difference, Landmarks
from .encoders import Encoder, Scorer
from .exact import log_softmax, unit
from .features import Features, Scales
from .pairs import Pair
from .prompts import AXES

NOT_ENCODED = np.zeros(0, np.float32)


@dataclass(frozen=True)
class Embedding:
    change: Change
    word_vectors: np.ndarray  # of the added words
    features: Features
    similarity: np.ndarray  # to each landmark
    estimate: np.ndarray  # of the prompt's place in the Space
    classes: np.ndarray  # log-probabilities of the bank's frequent prompts, then of "another"


@dataclass(frozen=True)
class Embedder:
    scales: Scales
    landmarks: Landmarks
    difference: Difference

    def embed(
        self, changes: Sequence[Change], encoded: Sequence[np.ndarray], scorer: Scorer
    ) -> list[Embedding]:
        vectors = [scorer.word_vectors(list(change.added)) for change in changes]
        features = list(map(self.scales.apply, changes, vectors, encoded))
        similarity = self.landmarks.similarity(features)
        outputs = self.difference(similarity)
        estimates, classes = outputs[:, :AXES], map(log_softmax, outputs[:, AXES:])
        return list(map(Embedding, changes, vectors, features, similarity, estimates, classes))


def encoded_difference(pair: Pair, encoder: Encoder | None) -> np.ndarray:
    if encoder is None:
        return NOT_ENCODED
    return unit(encoder.encode_whole(pair.rewritten) - encoder.encode_whole(pair.original))
