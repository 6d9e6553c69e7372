"""The score that an answer can expect, calibrated on held-out pairs."""

from dataclasses import dataclass

import numpy as np

from ...index.vectors.arithmetic import dots, lengths
from ..beliefs import Beliefs
from .choice import Choice

HIGHEST = 0.99

_PRIOR_PULL = 0.5  # in held-out pairs; it matters only to a bank of a few
# A bank's held-out pairs are more like its others than strangers' pairs are, the more so in the
# starter bank, which one model wrote. Tuned with `unprompt bench quality` on gemma_dev.
OWN_DOMAIN_SHIFT, STARTER_DOMAIN_SHIFT = 0.02, 0.035


@dataclass(frozen=True)
class ExpectedScore:
    weights: np.ndarray

    def predict(self, beliefs: Beliefs, choice: Choice) -> np.ndarray:
        scores = (score_signals(beliefs, choice) * self.weights[:, None, None]).sum(axis=0)
        return np.minimum(np.maximum(scores, 0.05), HIGHEST)

    def fit(self, signals: np.ndarray, scores: np.ndarray, domain_shift: float) -> "ExpectedScore":
        """The weights, moved as far as these answers justify."""
        gram = signals.T @ signals + _PRIOR_PULL * np.eye(len(self.weights))
        misses = scores - domain_shift - signals @ self.weights
        moves = np.linalg.solve(gram, signals.T @ misses)
        return ExpectedScore((self.weights + moves).astype(np.float32))


UNFITTED = ExpectedScore(np.array([0, 0.85, 0, 0, 0, 0], np.float32))


def score_signals(beliefs: Beliefs, choice: Choice) -> np.ndarray:
    """Of shape (signals, rows, chosen candidates)."""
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
