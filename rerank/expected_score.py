"""The score that an answer can expect, calibrated on held-out pairs."""

from dataclasses import dataclass

import numpy as np

from ..index.vectors.arithmetic import lengths
from .candidates import Candidates
from .fusion import Belief

HIGHEST = 0.99

_PRIOR_PULL = 0.5  # in held-out pairs; it matters only to a bank of a few
# A bank's held-out pairs are more like its others than strangers' pairs are, the more so in the
# starter bank, which one model wrote. Tuned with `unprompt bench quality` on gemma_dev.
OWN_DOMAIN_SHIFT, STARTER_DOMAIN_SHIFT = 0.02, 0.035


@dataclass(frozen=True)
class ExpectedScore:
    weights: np.ndarray

    def predict(self, belief: Belief, candidates: Candidates) -> np.ndarray:
        return np.clip(np.vecdot(score_signals(belief, candidates), self.weights), 0.05, HIGHEST)

    def fit(self, signals: np.ndarray, scores: np.ndarray, domain_shift: float) -> "ExpectedScore":
        """The weights, moved as far as these answers justify."""
        gram = signals.T @ signals + _PRIOR_PULL * np.eye(len(self.weights))
        misses = scores - domain_shift - signals @ self.weights
        moves = np.linalg.solve(gram, signals.T @ misses)
        return ExpectedScore((self.weights + moves).astype(np.float32))


UNFITTED = ExpectedScore(np.array([0, 0.85, 0, 0, 0, 0], np.float32))


def score_signals(belief: Belief, candidates: Candidates) -> np.ndarray:
    """A row for each candidate."""
    fetched, ones = belief.candidates, np.ones(len(candidates.prompts))
    agreement = (candidates.vectors @ fetched.vectors.T) ** 3 @ fetched.probabilities
    return np.column_stack(
        [
            ones,
            (candidates.vectors @ belief.vector) ** 3,
            agreement / fetched.probabilities.sum(),
            ones * lengths(belief.vector)[0] ** 3,
            np.sqrt(candidates.probabilities),
            candidates.support,
        ]
    )
