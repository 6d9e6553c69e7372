"""Confidence: the probability that an answer is right, calibrated on held-out pairs.

An answer is right if it names a change that was asked for or, in a bank that answers only from its
own prompts, if it is the very prompt.
"""

from dataclasses import dataclass

import numpy as np

from .fusion import Belief, Candidates
from .logistic import fit_logistic, logit, sigmoid
from .readable.selection import naming

GUESS = "no better than a guess"
UNRELATED = 0.955  # higher passes more shuffled pairs, and lower refuses more loose rewrites

_WORDS = (
    (0.9, "very likely right"),
    (0.7, "likely right"),
    (0.45, "plausible"),
    (0.25, "uncertain"),
)
_MOST_CONFIDENT, _IF_UNRELATED = 0.99, 0.05
# The starter bank's held-out pairs are more like its others than strangers' pairs are, since one
# model wrote them. So its logits shrink and sink. Tuned with `bench quality` on the dev files.
_STARTER_SCALE, _STARTER_SHIFT = 0.8, 0.3


@dataclass(frozen=True)
class Confidence:
    weights: np.ndarray

    def __call__(self, belief: Belief, candidates: Candidates, is_open: bool) -> np.ndarray:
        logits = np.vecdot(confidence_signals(belief, candidates, is_open), self.weights)
        found = np.where(
            candidates.stored, np.maximum(candidates.probabilities, 0.5), sigmoid(logits)
        )
        scale = _IF_UNRELATED if belief.unrelated > UNRELATED else 1
        return np.clip(scale * found, 0.001, _MOST_CONFIDENT)

    def fit(self, signals: np.ndarray, right: np.ndarray, pull: float) -> "Confidence":
        """The weights, moved as far as these answers justify."""
        return Confidence(fit_logistic(signals, right, np.ones(len(right)), self.weights, pull))

    def for_strangers(self) -> "Confidence":
        return Confidence(
            self.weights * _STARTER_SCALE - _STARTER_SHIFT * np.eye(4, dtype=np.float32)[0]
        )


UNCALIBRATED = Confidence(np.array([0, 0.8, 0, 0], np.float32))


def confidence_signals(belief: Belief, candidates: Candidates, is_open: bool) -> np.ndarray:
    """A row for each candidate."""
    ones = np.ones(len(candidates.prompts))
    believed = naming(belief, candidates) if is_open else candidates.probabilities
    return np.column_stack(
        [ones, logit(believed), ones * (belief.familiarity - 0.5), ones * belief.unrelated]
    )


def in_words(confidence: float) -> str:
    return next((words for floor, words in _WORDS if confidence >= floor), GUESS)
