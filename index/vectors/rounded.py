"""Vectors in a byte a number, which compresses to about four bits."""

from dataclasses import dataclass

import numpy as np

_STEPS = 4  # in a column's standard deviation; the error is then a fourteenth of that


@dataclass(frozen=True)
class Rounded:
    codes: np.ndarray
    means: np.ndarray
    steps: np.ndarray

    @classmethod
    def from_vectors(cls, vectors: np.ndarray) -> "Rounded":
        means = vectors.mean(axis=0)
        spreads = vectors.std(axis=0) / _STEPS, np.abs(vectors - means).max(axis=0) / 127
        steps = np.maximum(*spreads) + np.float32(1e-12)
        return cls(np.rint((vectors - means) / steps).astype(np.int8), means, steps)

    def restored(self) -> np.ndarray:
        return self.codes * self.steps + self.means
