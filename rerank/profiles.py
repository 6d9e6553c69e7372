"""A pair's profile: how it changed, as a point to cluster or to compare with a bank's pairs.

The encoder's hidden vector alone confuses a light edit with a heavy one of the same kind, so plain
measures of the change stand beside it.
"""

from dataclasses import dataclass

import numpy as np

from ..index.encoder.pair_encoder import Embeddings
from ..index.encoder.weights import HIDDEN

MEASURES = 8
WIDTH = MEASURES + HIDDEN


@dataclass(frozen=True)
class Profiler:
    scales: np.ndarray  # (WIDTH,)

    def profiles(self, embeddings: Embeddings) -> np.ndarray:
        return _unscaled(embeddings) * self.scales

    @classmethod
    def fit(cls, embeddings: Embeddings) -> "Profiler":
        points, scales = _unscaled(embeddings), np.ones(WIDTH, np.float32)
        scales[:MEASURES] = 1 / points[:, :MEASURES].std(axis=0)
        return cls(balanced(points, scales))


def balanced(points: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """`scales`, changed so that the measures and the hidden vector each have a variance of one."""
    variances, scales = (points * scales).var(axis=0), scales.copy()
    for columns in (slice(MEASURES), slice(MEASURES, WIDTH)):
        scales[columns] /= np.sqrt(variances[columns].sum() + 1e-3)
    return scales


def _unscaled(embeddings: Embeddings) -> np.ndarray:
    """A text's own length and lines say nothing of the change, so only their growth is kept."""
    old, new, ratios = np.split(embeddings.numbers, [4, 8], axis=1)
    return np.hstack([old[:, :2], new[:, :2], new[:, 2:] - old[:, 2:], ratios, embeddings.hidden])
