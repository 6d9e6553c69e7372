"""The score that an answer can expect, calibrated on held-out pairs."""

from dataclasses import dataclass

import numpy as np

from ...index.vectors.arithmetic import dots, lengths
from ..beliefs import Beliefs
from .choice import Choice

HIGHEST = 0.99

_PRIOR_PULL = 0.5  # the ridge penalty, counted in held-out pairs; it matters only to a tiny bank
# These are subtracted from held-out scores, because a bank's held-out pairs resemble its other
# pairs more than strangers' pairs do. That holds most for the starter bank, which one model wrote.
# Tuned with `unprompt bench quality` on gemma_dev.
OWN_DOMAIN_SHIFT, STARTER_DOMAIN_SHIFT = 0.02, 0.035


@dataclass(frozen=True)
class ExpectedScore:
    """A linear regression from `score_signals` to an answer's score."""

    weights: np.ndarray

    def predict(self, beliefs: Beliefs, choice: Choice) -> np.ndarray:
        scores = (score_signals(beliefs, choice) * self.weights[:, None, None]).sum(axis=0)
        return np.minimum(np.maximum(scores, 0.05), HIGHEST)

    def fit(self, signals: np.ndarray, scores: np.ndarray, domain_shift: float) -> "ExpectedScore":
        """Refit to held-out answers by ridge regression, pulled toward the current weights.

        `signals` is (answers, signals), and `scores` is (answers,).
        """
        gram = signals.T @ signals + _PRIOR_PULL * np.eye(len(self.weights))
        misses = scores - domain_shift - signals @ self.weights
        moves = np.linalg.solve(gram, signals.T @ misses)
        return ExpectedScore((self.weights + moves).astype(np.float32))


UNFITTED = ExpectedScore(np.array([0, 0.85, 0, 0, 0, 0], np.float32))


def score_signals(beliefs: Beliefs, choice: Choice) -> np.ndarray:
    """The features that predict an answer's score, of shape (signals, rows, chosen candidates)."""
    vectors, fused, kept = choice.candidates.vectors, choice.lineup.fused, beliefs.ids.shape[1]
    cosines = vectors @ choice.lineup.candidates.vectors[:, :kept].mT
    at = np.arange(len(beliefs))[:, None], np.minimum(choice.places, kept - 1)
    ones, is_fetched = np.ones(choice.places.shape), choice.places < kept
    signals = [
        ones,
        dots(vectors, fused) ** 3,
        dots(cosines * cosines * cosines, beliefs.probabilities),
        ones * lengths(fused) ** 3,
        np.sqrt(beliefs.probabilities[at]) * is_fetched,
        beliefs.support[at] * is_fetched,
    ]
    return np.array(signals)
