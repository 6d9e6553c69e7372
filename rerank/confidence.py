"""Confidence: the probability that the whole answer is usable, calibrated on held-out pairs.

An answer is usable if someone who typed it in place of the true prompt would get much the same kind
of rewrite. In a bank that answers only from its own prompts, it has to be the very prompt.
"""

from dataclasses import dataclass

import numpy as np

from ..index.vectors.arithmetic import logit, sigmoid
from .beliefs import Beliefs
from .candidates import Source
from .logistic import fit_logistic

GUESS = "no better than a guess"
# A pair counts as unrelated above this probability. A higher value lets more shuffled pairs pass,
# and a lower one refuses more loose rewrites.
UNRELATED = 0.3

_WORDS = (
    (0.9, "very likely right"),
    (0.7, "likely right"),
    (0.45, "plausible"),
    (0.25, "uncertain"),
)
MOST_CONFIDENT, _IF_UNRELATED = 0.99, 0.05


@dataclass(frozen=True)
class Confidence:
    """Platt scaling from an answer's *chance*, its uncalibrated probability, to its confidence."""

    weights: np.ndarray  # an offset and a slope, applied to the logit of the chance

    def predict(self, beliefs: Beliefs, chances: np.ndarray, sources: np.ndarray) -> np.ndarray:
        """Each answer's confidence. It, `chances` and `sources` have the shape (rows, answers)."""
        found = sigmoid(self.weights[0] + self.weights[1] * logit(chances))
        found = np.where(sources == Source.STORED, chances, found)
        found[beliefs.unrelated > UNRELATED] *= _IF_UNRELATED
        return np.minimum(np.maximum(found, 0.001), MOST_CONFIDENT)

    def fit(self, chances: np.ndarray, usable: np.ndarray, pull: float) -> "Confidence":
        """Refit to held-out answers. `pull` is the L2 penalty on leaving the current weights.

        `chances` and `usable` have the shape (answers,).
        """
        ones = np.ones(len(usable))
        signals = np.column_stack([ones, logit(chances)])
        return Confidence(fit_logistic(signals, usable, ones, self.weights, pull))


UNCALIBRATED = Confidence(np.array([0, 0.8], np.float32))
# The reranker learned from pairs that one model wrote, and strangers' pairs are harder. Tuned on
# model-labelled answers to the dev files.
FOR_STRANGERS = Confidence(np.array([-0.05, 0.75], np.float32))


def in_words(confidence: float) -> str:
    return next((words for floor, words in _WORDS if confidence >= floor), GUESS)
