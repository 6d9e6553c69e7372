"""Vectors quantized to one byte per number, which compresses further to about four bits."""

from dataclasses import dataclass

import numpy as np

# Quantization steps per standard deviation of a column. The error is about 1/14 of a deviation.
_STEPS = 4


@dataclass(frozen=True)
class Rounded:
    codes: np.ndarray  # (vectors, width), int8
    means: np.ndarray  # (width,)
    steps: np.ndarray  # (width,)

    @classmethod
    def from_vectors(cls, vectors: np.ndarray) -> "Rounded":
        means = vectors.mean(axis=0)
        spreads = vectors.std(axis=0) / _STEPS, np.abs(vectors - means).max(axis=0) / 127
        steps = np.maximum(*spreads) + np.float32(1e-12)
        return cls(np.rint((vectors - means) / steps).astype(np.int8), means, steps)

    def restored(self) -> np.ndarray:
        return self.codes * self.steps + self.means
