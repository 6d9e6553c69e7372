"""Confidence: the score that an answer can expect, calibrated on held-out pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..index.vectors.arithmetic import lengths
from .fusion import Belief

GUESS = "no better than a guess"
MOST_CONFIDENT = 0.99

_PRIOR = np.array([0, 0.85, 0, 0, 0, 0, 0], np.float32)
_PRIOR_PULL = 0.5  # in held-out pairs; it matters only to a bank of a few
# A bank's held-out pairs are more like its others than strangers' pairs are, the more so in the
# starter bank, which one model wrote. Tuned with `unprompt bench quality` on gemma_dev.
OWN_DOMAIN_SHIFT, STARTER_DOMAIN_SHIFT = 0.02, 0.085


@dataclass(frozen=True)
class Confidence:
    weights: np.ndarray
    baseline: float  # what answering the mean prompt every time scores

    def __call__(self, belief: Belief, candidate: int) -> float:
        return round(
            float(np.clip(_features(belief, candidate) @ self.weights, 0.05, MOST_CONFIDENT)), 3
        )

    @classmethod
    def fit(
        cls,
        answers: Sequence[tuple[Belief, int]],
        scores: np.ndarray,
        weights: np.ndarray,
        baseline: float,
        domain_shift: float,
    ) -> "Confidence":
        features = np.array([_features(*answer) for answer in answers]).reshape(-1, len(_PRIOR))
        gram = features.T * weights @ features + _PRIOR_PULL * np.eye(len(_PRIOR))
        fitted = _PRIOR + np.linalg.solve(gram, features.T * weights @ (scores - features @ _PRIOR))
        fitted[0] -= domain_shift
        return cls(fitted.astype(np.float32), baseline)

    def in_words(self, confidence: float) -> str:
        if confidence <= self.baseline + 0.02:
            return GUESS
        levels = ((0.82, "very likely right"), (0.7, "likely right"), (0.63, "plausible"))
        return next((words for floor, words in levels if confidence >= floor), "uncertain")


def _features(belief: Belief, candidate: int) -> np.ndarray:
    vector = belief.vectors[candidate]
    agreement = belief.probabilities @ (belief.vectors @ vector) ** 3 / belief.probabilities.sum()
    return np.array(
        [
            1,
            (vector @ belief.vector) ** 3,
            agreement,
            lengths(belief.vector)[0] ** 3,
            np.sqrt(belief.probabilities[candidate]),
            belief.support[candidate],
            belief.familiarity,
        ]
    )
